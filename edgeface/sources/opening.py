"""Opening a network camera despite its quirks, or saying why that fails."""

import errno
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import av
from av.container import InputContainer

from edgeface.address import shown
from edgeface.errors import EdgefaceError
from edgeface.media.video import Video
from edgeface.sources.challenge import answer_to_a_stranger, unknown_digest
from edgeface.sources.live import STALL_S
from edgeface.sources.source import CameraFault, Disconnected, LoginRefused

OPEN_S = 15.0
OPEN_UDP_S = 10.0  # both tries must end before the driver counts as hung
START_BYTES = 1000  # a stream of pictures has left its headers by then
BUSY_S = 10.0  # so soon after a picture, only words about a login count as a refusal
OPTIONS = {
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
    "tls_verify": "0",  # cameras sign their own certificates
    # Or FFmpeg waits for sound that never comes, and for as long as the stamps say.
    "analyzeduration": "100000",  # microseconds
    "probesize": "200000",  # bytes
    "fpsprobesize": "0",
}
OVER_UDP = {"rtsp_flags": "0", "rtsp_transport": "udp", "buffer_size": "2000000"}
SOUND_FIRST = {"analyzeduration": "6000000", "probesize": "2000000"}  # until a key frame comes
# Playlists, session descriptions and the boundaries between pictures are text too.
TEXT = rb"(?s)(?!.*(#EXTM3U|<MPD)|v=0|\s*--|.*Content-[Tt]ype: *image)[^\0-\x08\x0e-\x1f]+"
ABOUT_A_LOGIN = rb"(?i)log.?(in|on)|auth|passw|user|denied|forbidden|token|locked"
PATIENCE = (
    "So that the account is not locked, it is tried again only after minutes, or at a restart."
)


class Unreachable(CameraFault):
    """No other way of asking would help."""

    def __init__(self, message: str) -> None:
        super().__init__("missing", message)


class Opener:
    """Raises CameraFault, whose text never holds more of the URL than its host."""

    def __init__(self, url: str, is_wanted: Callable[[], bool]) -> None:
        self._is_wanted = is_wanted
        self._udp_first = self._tried_udp_last = False
        scheme, _, rest = url.partition("://")
        self._url = f"{scheme.lower()}://{rest}"
        self.name = f"The camera {shown(self._url)}"
        self.is_http = self._url.startswith("http")
        self._has_login = bool(re.search(r"[@=]", rest))
        self._worked_s = float("-inf")
        self._options = OPTIONS
        if self.is_http and re.search(r"(?i)\.jpe?g$", url):
            self._url += "#"  # never sent; or FFmpeg may take a % or ? for a pattern of file names

    def open(self) -> Video:
        self.check_login()
        first, second = (self._udp, self._tcp) if self._udp_first else (self._tcp, self._udp)
        try:
            return first()
        except (LoginRefused, Unreachable):
            raise
        except CameraFault as fault:
            if not self._url.startswith("rtsp://"):
                raise
            # FFmpeg changes to UDP by itself only if TCP is refused with the proper status.
            try:
                return second()
            except CameraFault as other:
                raise other if isinstance(other, LoginRefused) else fault from None

    def ended(self, on_purpose: bool) -> None:
        """A way that has not failed is the quickest. After a failure TCP, which loses less."""
        self._udp_first = on_purpose and self._tried_udp_last

    def _tcp(self) -> Video:
        self._tried_udp_last = False
        return self._video(OPEN_S)

    def _udp(self) -> Video:
        self._tried_udp_last = True
        return self._video(OPEN_UDP_S, **OVER_UDP)

    def open_again(self, container_format: str) -> Video:
        """For the next picture of an address that gives one a request."""
        return self._video(STALL_S, container_format)

    def check_login(self) -> None:
        """Some makes refuse a login with the status of success, and words in the picture's place.

        Asking for the words after a failure would be a second refusal, so this comes first.
        """
        if not (self.is_http and self._has_login):
            return
        with self._faults_named(OPEN_S), self._container(OPEN_S, "data", probesize="32") as answer:
            start = _start_of(answer)
        may_be_busy = time.monotonic() - self._worked_s < BUSY_S
        if re.fullmatch(TEXT, start) and (not may_be_busy or re.search(ABOUT_A_LOGIN, start)):
            raise LoginRefused(
                f"{self.name} refused the login, or the request: it answers with text in place of a"
                f" picture. Check the user name, password and path in its URL. {PATIENCE}"
            )

    def _video(self, timeout_s: float, kind: str | None = None, **options: str) -> Video:
        began_s = time.monotonic()
        with self._faults_named(timeout_s):
            container = self._container(timeout_s, kind, **options)
        if container.streams.audio and not container.streams.video and self._options is OPTIONS:
            container.close()
            self._options = OPTIONS | SOUND_FIRST
            return self._video(timeout_s, kind, **options)
        try:
            return self._checked(container, bool(kind), time.monotonic() - began_s >= timeout_s)
        except CameraFault:
            container.close()
            raise

    def _checked(self, container: InputContainer, is_still: bool, took_too_long: bool) -> Video:
        stream = next(iter(container.streams.video), None)
        if not (stream and stream.codec_context) or (is_still and not stream.codec_context.width):
            raise CameraFault("missing", f"{self.name} gives no video. Check the path in its URL.")
        if took_too_long and stream.start_time is None:
            raise CameraFault("stalled", f"{self.name} answers, but sends no pictures.")
        try:
            video = Video(container, self.name)
        except EdgefaceError as error:
            raise CameraFault("missing", str(error)) from None
        self._worked_s = time.monotonic()
        return video

    def _container(
        self, timeout_s: float, container_format: str | None, **options: str
    ) -> InputContainer:
        self._check_wanted()
        return av.open(
            self._url,
            "r",
            format=container_format,
            container_options=self._options | options,
            timeout=(timeout_s, STALL_S),
            metadata_errors="ignore",
        )

    def _check_wanted(self) -> None:
        if not self._is_wanted():
            raise Disconnected

    @contextmanager
    def _faults_named(self, timeout_s: float) -> Iterator[None]:
        """FFmpeg's own text quotes the URL, with its password."""
        began_s = time.monotonic()
        try:
            yield
        except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
            raise self._refusal() from None
        except av.FFmpegError as error:
            raise self._fault(error, time.monotonic() - began_s >= timeout_s) from None

    def _refusal(self) -> LoginRefused:
        if digest := self._is_wanted() and unknown_digest(answer_to_a_stranger(self._url)):
            return LoginRefused(
                f"{self.name} wants a login with {digest}, and edgeface can only use MD5. In the"
                " camera's settings, set the digest algorithm to MD5 alone, then restart edgeface."
            )
        return LoginRefused(
            f"{self.name} refused the login. Check the user name and password in its URL."
            f" {PATIENCE}"
        )

    def _fault(self, error: av.FFmpegError, took_too_long: bool) -> CameraFault:
        self._check_wanted()
        if isinstance(error, av.HTTPNotFoundError):
            return Unreachable(f"{self.name} has no stream at that path. Check the end of its URL.")
        if took_too_long or isinstance(error, av.ExitError):  # RTSP calls this invalid data
            text = (
                f"{self.name} does not answer in time. Check its address and port, or restart it."
            )
            may_want_udp = self._url.startswith("rtsp://") and answer_to_a_stranger(self._url)
            return CameraFault("missing", text) if may_want_udp else Unreachable(text)
        if isinstance(error, OSError) and error.errno not in (errno.EIO, errno.ECONNRESET):
            text = f"cannot be reached: {error.strerror}. Check its address and power."
            return Unreachable(f"{self.name} {text}")
        text = f"gives no video: {error.strerror}. Check the host and path in its URL."
        return CameraFault("missing", f"{self.name} {text}")


def _start_of(answer: InputContainer) -> bytes:
    start = b""
    with suppress(av.FFmpegError):  # an answer of no stated length ends so
        for packet in answer.demux():
            if len(start := start + bytes(packet)) >= START_BYTES:
                break
    return start.strip()
