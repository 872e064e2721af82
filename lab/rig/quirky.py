"""Network cameras on loopback that bend the rules as cheap ones do."""

import contextlib
import re
import socket
import socketserver
import subprocess
import threading

from lab import needs
from lab.rig.mosquitto import HOST

SDP = (
    f"v=0\r\no=- 0 0 IN IP4 {HOST}\r\ns=door\r\nc=IN IP4 {HOST}\r\nt=0 0\r\n"
    "m=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"
    "a=fmtp:96 packetization-mode=1\r\na=control:video\r\n"
)
# To a request for TCP. None hangs up.
ANSWERS_TO_TCP = {
    "as if it were for UDP": ("200 OK", "Transport: RTP/AVP;unicast;interleaved=0-1"),
    "yes, but sends nothing": ("200 OK", "Transport: RTP/AVP/TCP;unicast;interleaved=0-1"),
    "with the wrong error": ("400 Bad Request", "Server: door"),
    "with the right error": ("461 Unsupported Transport", "Server: door"),
    "by hanging up": None,
}


@contextlib.contextmanager
def answering(answer):
    """`answer(request, cleanup)` gives a status, header lines and a body. Yields HOST:PORT."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with contextlib.ExitStack() as cleanup, contextlib.suppress(OSError):
                while request := "\n".join(
                    iter(lambda: self.rfile.readline().decode().strip(), "")
                ):
                    if (said := answer(request, cleanup)) is None:
                        return
                    status, *head, body = said
                    number = re.findall(r"CSeq: \d+", request)
                    head = [f"{'RTSP' if number else 'HTTP'}/1.0 {status}", *number, *head]
                    lines = [*head, f"Content-Length: {len(body)}", "", ""]
                    self.wfile.write("\r\n".join(lines).encode() + body)

    with socketserver.ThreadingTCPServer((HOST, 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"{HOST}:{server.server_address[1]}"
        finally:
            server.shutdown()


def udp_camera(clip, answer_to_tcp):
    """An `answer` that plays an H.264 clip over RTSP, but only by UDP."""
    ports = []

    def answer(request, cleanup):
        method = request.split()[0]
        if method == "DESCRIBE":
            return "200 OK", "Content-Type: application/sdp", SDP.encode()
        if method == "SETUP" and (asked := re.search(r"client_port=(\d+)-\d+", request)):
            ports.append(asked[1])
            return "200 OK", "Session: 1", f"Transport: RTP/AVP;unicast;{asked[0]}", b""
        if method == "SETUP":
            return answer_to_tcp and (*answer_to_tcp, "Session: 1", b"")
        if method == "PLAY" and ports:
            options = "-nostdin -v quiet -re -stream_loop -1 -i".split()  # noqa: SIM905
            to = f"rtp://{HOST}:{ports.pop()}?localaddr={HOST}"
            command = [needs.program("ffmpeg"), *options, clip, "-c", "copy", "-f", "rtp", to]
            player = cleanup.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL))
            cleanup.callback(player.kill)
        return "200 OK", "Session: 1", b""

    return answer


@contextlib.contextmanager
def silent_camera():
    """The system accepts its connections, and nobody answers. Yields HOST:PORT."""
    with socket.create_server((HOST, 0)) as server:
        yield f"{HOST}:{server.getsockname()[1]}"
