"""Stream servers and stand-ins for drivers, each of which films a FakeCamera's scene."""

import base64
import contextlib
import http.server
import os
import subprocess
import threading
import types

import cv2
import numpy as np

from edgeface.sources.fake import FPS
from lab import needs
from lab.rig.mosquitto import HOST, free_port, is_listening, wait_for
from lab.rig.relay import Relay

LOGIN = "viewer:s3cret%2Fcam"  # as it stands in a URL
# Lossless, so that a frozen picture decodes the same every time.
ENCODERS = {
    "h264": "libx264 -qp 0",
    "h265": "libx265 -x265-params lossless=1:pools=none:frame-threads=1:log-level=none",
}
# Size, bit depth and the part of the sensor that is seen in each mode.
MODULE_2 = [
    ((640, 480), 10, (1000, 752, 1280, 960)),
    ((1640, 1232), 10, (0, 0, 3280, 2464)),
    ((1920, 1080), 10, (680, 692, 1920, 1080)),
    ((3280, 2464), 10, (0, 0, 3280, 2464)),
    ((1640, 1232), 8, (0, 0, 3280, 2464)),
]
MODULE_3 = [
    ((1536, 864), 10, (768, 432, 3072, 1728)),
    ((2304, 1296), 10, (0, 0, 4608, 2592)),
    ((4608, 2592), 10, (0, 0, 4608, 2592)),
]


@contextlib.contextmanager
def mjpeg_camera(scene):
    """An IP camera with a login, which counts its `scene.refusals`. Yields its stream's URL.

    Any path but /stream gives one JPEG a request.
    """
    scene.refusals = 0

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            expected = base64.b64encode(LOGIN.replace("%2F", "/").encode()).decode()
            if self.headers["Authorization"] != f"Basic {expected}":
                scene.refusals += "Authorization" in self.headers
                return self.answer(401, "WWW-Authenticate", 'Basic realm="camera"')
            if scene.fault == "cut":
                return self.answer(503, "Content-Length", "0")
            if self.path != "/stream":
                return self.snapshot()
            self.answer(200, "Content-Type", "multipart/x-mixed-replace;boundary=frame")
            scene.opened += 1
            with contextlib.suppress(OSError):
                while (image := scene.image_within(120)) is not None:
                    jpeg = cv2.imencode(".jpg", image)[1].tobytes()
                    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}"
                    self.wfile.write(f"{head}\r\n\r\n".encode() + jpeg + b"\r\n")
            scene.closed += 1
            return None

        def snapshot(self):
            scene.opened += 1
            with contextlib.suppress(OSError):
                if (image := scene.image_within(120)) is not None:
                    self.answer(200, "Content-Type", "image/jpeg")
                    self.wfile.write(cv2.imencode(".jpg", image)[1].tobytes())
            scene.closed += 1

        def answer(self, code, *header):
            self.send_response_only(code)
            self.send_header(*header)
            self.end_headers()

    with _serving(Handler) as port:
        try:
            yield f"http://{LOGIN}@{HOST}:{port}/stream"
        finally:
            scene.fault = "cut"


@contextlib.contextmanager
def http_camera(content_type, chunks):
    """Answers each request with what `chunks()` yields. Yields its URL."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(200)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            with contextlib.suppress(OSError):
                for chunk in chunks():
                    self.wfile.write(chunk)

    with _serving(Handler) as port:
        yield f"http://{HOST}:{port}/camera"


@contextlib.contextmanager
def _serving(handler):
    with http.server.ThreadingHTTPServer((HOST, 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@contextlib.contextmanager
def rtsp_server(folder):
    """MediaMTX with a login. Yields its URL, to which any path may be added."""
    port = free_port()
    (folder / "mediamtx.yml").write_text(
        f"rtspAddress: {HOST}:{port}\nrtspTransports: [tcp]\nreadTimeout: 120s\n"
        "rtmp: no\nhls: no\nwebrtc: no\nsrt: no\npaths: {all_others: {}}\nwriteQueueSize: 4096\n"
        "authInternalUsers:\n- {user: viewer, pass: s3cret-cam,"
        " permissions: [{action: read}, {action: publish}]}\n"
    )
    command = [needs.program("mediamtx"), (folder / "mediamtx.yml").absolute()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=folder) as server:
        try:
            wait_for(lambda: is_listening(port))
            yield f"rtsp://viewer:s3cret-cam@{HOST}:{port}"
        finally:
            server.kill()


@contextlib.contextmanager
def playing(clip, url):
    """Sends a clip to an `rtsp_server` at its own pace, over and over. Yields FFmpeg's process."""
    command = [needs.program("ffmpeg"), "-nostdin", "-v", "quiet", "-re", "-stream_loop", "-1"]
    command += ["-i", clip, "-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp", url]
    with subprocess.Popen(command) as player:
        try:
            yield player
        finally:
            player.kill()


class _Viewers(Relay):
    """Counts the connections to a server as openings of the scene's camera."""

    def __init__(self, port, scene):
        self._scene, self._lock = scene, threading.Lock()
        super().__init__(port)

    def finish_request(self, *request):
        with self._lock:
            self._scene.opened += 1
        super().finish_request(*request)
        with self._lock:
            self._scene.closed += 1


@contextlib.contextmanager
def rtsp_camera(scene, folder, codec="h264"):
    """An `rtsp_server`, fed H.264 or H.265 by FFmpeg. Yields its URL."""
    ffmpeg, over = needs.program("ffmpeg"), threading.Event()
    encode = (
        f"-v quiet -use_wallclock_as_timestamps 1 -probesize 32 -f rawvideo -pix_fmt bgr24"
        f" -s {scene.size[0]}x{scene.size[1]} -i - -fps_mode passthrough -threads 1"
        f" -c:v {ENCODERS[codec]} -preset ultrafast -tune zerolatency -g {FPS} -pix_fmt yuv420p"
        " -f rtsp -rtsp_transport tcp"
    )

    def feed(url):
        while not over.is_set():
            if scene.image() is None:
                continue
            command = [ffmpeg, *encode.split(), url]
            encoder = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0)
            with contextlib.suppress(OSError), encoder:
                while (image := scene.image_within(120)) is not None:
                    encoder.stdin.write(image.tobytes())
                encoder.kill()

    with contextlib.ExitStack() as stack:
        server = stack.enter_context(rtsp_server(folder))
        login_and_host, _, port = server.rpartition(":")
        viewers = stack.enter_context(_Viewers(int(port), scene))
        feeder = threading.Thread(target=feed, args=(f"{server}/door",))
        feeder.start()
        try:
            yield f"{login_and_host}:{viewers.server_address[1]}/door"
        finally:
            over.set()
            scene.fault = "cut"
            stack.close()
            feeder.join()


def v4l2_capture(scene, formats=("YUYV", "MJPG")):
    """Stands in for cv2.VideoCapture, as OpenCV's cap_v4l.cpp behaves with a webcam."""

    class Capture:
        paths = []  # noqa: RUF012

        def __init__(self, path, backend):
            assert backend == cv2.CAP_V4L2
            self.paths.append(path)
            self.format, self.convert = cv2.VideoWriter.fourcc(*formats[0]), True
            scene.opened += 1

        def set(self, key, value):
            if key == cv2.CAP_PROP_FOURCC:
                if value not in [cv2.VideoWriter.fourcc(*name) for name in formats]:
                    return False
                self.format = value
            elif key == cv2.CAP_PROP_CONVERT_RGB:
                self.convert = bool(value)
            return True

        def get(self, key):  # it grants its own size, whatever was asked
            sizes = {cv2.CAP_PROP_FRAME_WIDTH: 0, cv2.CAP_PROP_FRAME_HEIGHT: 1}
            return float(scene.size[sizes[key]] if key in sizes else self.format)

        def grab(self):
            self.image = scene.image_within(5)
            return self.image is not None

        def retrieve(self):
            if self.convert:
                return True, self.image
            assert self.format == cv2.VideoWriter.fourcc(*"MJPG"), "this would be raw YUYV"
            return True, cv2.imencode(".jpg", self.image)[1].reshape(1, -1)

        def release(self):
            scene.closed += 1

    return Capture


def picamera2_module(scene, modes=MODULE_2):
    """Stands in for picamera2 0.3.38, with the signatures and the traps of its source."""

    class Picamera2:
        sensor_modes = [  # noqa: RUF012
            {"size": size, "bit_depth": bits, "crop_limits": field} for size, bits, field in modes
        ]

        @staticmethod
        def global_camera_info():
            return [] if scene.fault == "cut" else [{"Num": 0}]

        def __init__(self, camera_num=0):
            notifyme_r, self.notifyme_w = os.pipe()
            self.notifymeread = os.fdopen(notifyme_r, "rb")
            self.is_open = self.started = self.job_pending = False
            if scene.opened == scene.closed:
                scene.opened += 1
                self.is_open = True
            if not self.is_open or scene.fault == "half made":
                raise RuntimeError("Camera __init__ sequence did not complete.")

        def create_video_configuration(self, main=None, buffer_count=6, controls=None, sensor=None):
            main = {"format": "XBGR8888", "size": (1280, 720)} | (main or {})
            return {"main": main, "sensor": sensor or {}}

        def configure(self, camera_config=None):
            """Sets `scene.field`: the width and height of the sensor that reach the picture."""
            self.format, size = camera_config["main"]["format"], camera_config["main"]["size"]
            assert size[0] % 2 == size[1] % 2 == 0
            wanted = camera_config["sensor"].get("output_size", size)
            field = min(modes, key=lambda mode: abs(mode[0][0] - wanted[0]))[2][2:]
            scene.field = np.multiply(size, min(np.divide(field, size)))

        def start(self, config=None, show_preview=False):
            self.started = True

        def capture_array(self, name="main", wait=None, signal_function=None):
            assert self.started
            assert isinstance(wait, float), "this would wait for ever"
            if (image := scene.image_within(wait)) is None:
                self.job_pending = True
                raise TimeoutError
            order = {"RGB888": [0, 1, 2], "BGR888": [2, 1, 0], "XBGR8888": [2, 1, 0, 0]}
            return np.ascontiguousarray(image[..., order[self.format]])

        def cancel_all_and_flush(self):
            self.job_pending = False

        def close(self):
            assert not self.job_pending, "stopping would queue behind the capture for ever"
            if self.is_open:
                scene.closed += 1
                self.is_open = False
                self.notifymeread.close()
                os.close(self.notifyme_w)

    return types.SimpleNamespace(Picamera2=Picamera2)
