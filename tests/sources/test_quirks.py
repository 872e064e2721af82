"""Network cameras that bend the rules are watched all the same, or the cause is named."""

import threading
import time

import cv2
import numpy as np
import pytest

from edgeface.sources import CameraFault, open_source, opening
from edgeface.sources.source import LoginRefused
from lab.rig import cameras, clips, quirky
from lab.rig.mosquitto import wait_for
from tests.media.files import ffmpeg
from tests.sources.test_sources import BLUE, picture, shows

JPEG = cv2.imencode(".jpg", picture(BLUE))[1].tobytes()
REFUSAL = b'[\n {"cmd": "Snap", "code": 1, "error": {"detail": "login failed", "rspCode": -7}}\n]'


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    images = [np.roll(picture(BLUE), step, axis=1) for step in range(30)]
    return clips.encode(tmp_path_factory.mktemp("clip") / "a.ts", images, "-g 3")


def first_frame(url):
    """The doctor and a reload give up at the first fault."""
    with open_source(url) as source:
        return next(iter(source))


def frame_of_a_short_stream(url):
    """Its end can overtake its last picture, and it is then opened again."""

    def attempt():
        try:
            return first_frame(url)
        except CameraFault as fault:
            assert "was disconnected" in str(fault)

    return wait_for(attempt)


def first_fault(url):
    with pytest.raises(CameraFault) as caught:
        first_frame(url)
    assert "s3cret" not in str(caught.value)
    return caught.value


@pytest.mark.parametrize("how", quirky.ANSWERS_TO_TCP)
def test_a_camera_without_tcp_is_watched_over_udp_however_it_answers(clip, monkeypatch, how):
    monkeypatch.setattr(opening, "OPEN_S", 1.0 if "nothing" in how else 15.0)
    with quirky.answering(quirky.udp_camera(clip, quirky.ANSWERS_TO_TCP[how])) as host:
        assert shows(first_frame(f"rtsp://{host}/door"), BLUE)


def test_after_a_disconnection_udp_is_not_kept_waiting_by_tcp(clip):
    camera, setups = quirky.udp_camera(clip, quirky.ANSWERS_TO_TCP["with the wrong error"]), []

    def answer(request, cleanup):
        setups.extend(["client_port" in request] * request.startswith("SETUP"))
        setups.extend(["end"] * request.startswith("TEARDOWN"))
        return camera(request, cleanup)

    with quirky.answering(answer) as host, open_source(f"rtsp://{host}/door") as source:
        next(iter(source))
        source.disconnect()
        wait_for(lambda: setups[-1] == "end")
        assert False in setups
        setups.clear()
        source.connect()
        next(iter(source))
        assert setups == [True]


def test_an_attempt_that_fails_after_a_disconnection_is_followed_by_no_other():
    requests, is_disconnected = [], threading.Event()

    def answer(request, _):
        requests.append(request)
        is_disconnected.wait()

    with quirky.answering(answer) as host, open_source(f"rtsp://{host}/door") as source:
        source.connect()
        wait_for(lambda: requests)
        source.disconnect()
        is_disconnected.set()
        assert source.read(0.6) is None
    assert len(requests) == 1


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
@pytest.mark.parametrize(
    ("algorithms", "cause"),
    [
        (['"SHA-256"'], "with SHA-256"),
        (["MD5", "SHA-256"], "with SHA-256"),
        (["SHA-512-256"], "with SHA-512-256"),
        (["SHA-256", "MD5"], "Check the user name and password"),
    ],
)
def test_a_digest_that_ffmpeg_lacks_is_named_and_not_the_password(scheme, algorithms, cause):
    offers = [f'WWW-Authenticate: Digest realm="a", nonce="1", algorithm={a}' for a in algorithms]
    logins = []

    def answer(request, _):
        logins.extend([request] * ("Authorization" in request))
        return "401 Unauthorized", *offers, b""

    with quirky.answering(answer) as host:
        fault = first_fault(f"{scheme}://door:s3cret@{host}/door")
    assert isinstance(fault, LoginRefused) and cause in str(fault)
    assert len(logins) <= 1


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("api.cgi?cmd=Snap&user=door&password=s3cret", REFUSAL),
        ("snap.jpg?pwd=s3cret&as=.jpg", b"<CGI_Result>\n<result>-2</result>\n</CGI_Result>"),
        ("user=door&password=s3cret", "<html>Bitte anmelden, Zoë</html>".encode()),
        ("snap?key=s3cret", b"Error"),
    ],
)
def test_a_login_that_is_refused_with_the_status_of_success_is_tried_once(path, body):
    requests = []
    with quirky.answering(lambda asked, _: requests.append(asked) or ("200 OK", body)) as host:
        fault = first_fault(f"http://{host}/{path}")
    assert isinstance(fault, LoginRefused) and "refused the login" in str(fault)
    assert len(requests) == 1


def test_polling_outlasts_a_busy_camera_but_ends_when_its_password_is_changed():
    bodies = [JPEG] * 3 + [b'{"error": "busy"}'] * 2 + [JPEG] + [REFUSAL] * 9
    with (
        quirky.answering(lambda *_: ("200 OK", bodies.pop(0))) as host,
        open_source(f"http://{host}/snap?password=s3cret") as source,
        pytest.raises(LoginRefused),
    ):
        for frame in source:
            assert shows(frame, BLUE)
    assert len(bodies) == 9 - 2


@pytest.mark.parametrize("first", [b"\r\n", REFUSAL])
def test_an_answer_that_comes_in_pieces_is_judged_as_a_whole(first):
    part = b"--b\r\nContent-Type: image/jpeg\r\n\r\n" + JPEG + b"\r\n"

    def pieces():
        yield first
        time.sleep(0.1)
        yield from [part] * 9 if first != REFUSAL else []

    with cameras.http_camera("multipart/x-mixed-replace;boundary=b", pieces) as url:
        if first == REFUSAL:
            assert isinstance(first_fault(f"{url}?key=s3cret"), LoginRefused)
        else:
            assert shows(frame_of_a_short_stream(f"{url}?key=s3cret"), BLUE)


def test_a_playlist_behind_a_login_is_no_refusal(clip):
    playlist = b"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n/a.ts\n"

    def answer(request, _):
        body = clip.read_bytes() if "a.ts" in request else playlist
        return "200 OK", "Content-Type: application/vnd.apple.mpegurl", "Connection: close", body

    with quirky.answering(answer) as host:
        assert shows(frame_of_a_short_stream(f"http://{host}/a.m3u8?token=s3cret"), BLUE)


@pytest.mark.parametrize("scheme", ["rtsp", "rtsps", "http", "https"])
def test_a_camera_that_accepts_and_never_answers_is_named(monkeypatch, scheme):
    monkeypatch.setattr(opening, "OPEN_S", 0.3)
    monkeypatch.setattr("edgeface.sources.challenge.ANSWER_S", 0.1)
    with quirky.silent_camera() as host:
        assert "does not answer in time" in str(first_fault(f"{scheme}://door:s3cret@{host}/a"))


@pytest.mark.parametrize(
    ("name", "video_s", "sound_s", "header"),
    [("a.flv", 2, 0, 5), ("a.flv", 2, 0, 4), ("a.flv", 0, 1, 1), ("a.ts", 2, 0, None)],
)
def test_a_stream_opens_whichever_of_sound_and_picture_comes_first(
    clip, tmp_path, name, video_s, sound_s, header
):
    sound = ("-itsoffset", sound_s, "-f", "lavfi", "-i", "sine=d=5")
    ffmpeg(
        *sound, "-itsoffset", video_s, "-i", clip, "-c:v", "copy", "-c:a", "aac", tmp_path / name
    )
    content = (tmp_path / name).read_bytes()
    if header:  # a camera describes its video with the first picture, and may not announce it
        tags, at = [], 13
        while at < len(content):
            tags.append(content[at : (at := at + 15 + int.from_bytes(content[at + 1 : at + 4]))])
        videos = [tag for tag in tags if tag[0] == 9]
        tags = [tag for tag in tags if tag[0] != 18 and tag != videos[0]]
        tags.insert(tags.index(videos[1]), videos[0])
        content = content[:4] + bytes([header]) + content[5:13] + b"".join(tags)

    def trickle():
        for part in np.array_split(np.frombuffer(content, np.uint8), 20):
            yield part.tobytes()
            time.sleep(0.01)

    with cameras.http_camera("application/octet-stream", trickle) as url:
        assert shows(frame_of_a_short_stream(url), BLUE)
