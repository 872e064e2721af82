"""The demo's door, left running with its page. All of it is on loopback."""

import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2

from edgeface.demo import household
from edgeface.demo.broker import HOST, embedded_broker
from edgeface.demo.clip import door_view, through_a_sensor, write_door_clip
from edgeface.demo.tour import claim, edgeface, enroll, step
from edgeface.errors import EdgefaceError
from edgeface.settings.edit import save_changes

USUAL_PORT = 8443
FPS = 10
SETTINGS = """\
# The demo's door. Its camera and its broker get new ports at each start.
device: demo-door
model: demo.edgeface
visits:
  enabled: true
web:
  liveness: false  # the demo's visitors really are photos
"""


def run_with_page(folder: Path, recipe: str) -> None:
    """Until it is interrupted. A later run finds the door as it was left."""
    claim(folder)
    config = folder / "door" / "config.yaml"
    if not config.exists():
        _prepare(config, recipe)
    step("Starting the door and its page")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as running:
        camera, broker = running.enter_context(_camera()), running.enter_context(embedded_broker())
        save_changes(config, {"source": camera, "mqtt.url": f"mqtt://{HOST}:{broker}"})
        listen = ("--config", str(config), "--listen", f"{HOST}:{_free_port()}")
        running.enter_context(_started("run", "--config", str(config)))
        page = running.enter_context(_started("web", *listen, output=subprocess.PIPE))
        if page.stdout and page.stdout.readline():  # it listens
            print("", *edgeface("web", "link", "--if-new", *listen), "", sep="\n")
            print("Members and strangers come to the door in turn. Ctrl+C stops it.", flush=True)
        if page.wait():
            raise EdgefaceError("The page stopped, for the reason above.")


def _prepare(config: Path, recipe: str) -> None:
    folder, draft = config.parent, config.with_suffix(".new")
    step(f"Enrolling {len(household.MEMBERS)} people")
    enroll(folder / "gallery", folder / "demo.edgeface", recipe)
    step("Letting the first visitors come")
    draft.write_text(SETTINGS)
    write_door_clip(clip := folder / "door.avi", household.VISITS, household.CLIP_S)
    edgeface("run", "--config", draft, "--source", clip)
    clip.unlink()
    draft.replace(config)


class _Camera(BaseHTTPRequestHandler):
    """The demo's clip, round and round, as an MJPEG camera sends it."""

    server: "_CameraServer"
    timeout = 5  # seconds, for a viewer who has stopped reading

    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=frame")
        self.end_headers()
        ticks = iter(lambda: self.server.stopped.wait(1 / FPS), True)
        times_s = (time.monotonic() % household.CLIP_S for _ in ticks)
        with suppress(OSError):
            for image in through_a_sensor((door_view(household.VISITS, s) for s in times_s), FPS):
                jpeg = cv2.imencode(".jpg", image)[1].tobytes()
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")

    def log_message(self, *_: object) -> None:
        pass


class _CameraServer(ThreadingHTTPServer):
    daemon_threads = False  # one that is inside OpenCV when Python ends would abort the process

    def __init__(self) -> None:
        super().__init__((HOST, 0), _Camera)
        self.stopped = threading.Event()


@contextmanager
def _camera() -> Iterator[str]:
    with _CameraServer() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{HOST}:{server.server_port}"
        finally:
            server.stopped.set()
            server.shutdown()


@contextmanager
def _started(*words: str, output: int = subprocess.DEVNULL) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen([sys.executable, "-P", "-m", "edgeface", *words], stdout=output) as child:
        try:
            yield child
        finally:
            child.terminate()
            child.wait()  # which Popen leaves out after Ctrl+C


def _free_port() -> int:
    try:
        probe = socket.create_server((HOST, USUAL_PORT))
    except OSError:
        probe = socket.create_server((HOST, 0))
    with probe:
        return probe.getsockname()[1]
