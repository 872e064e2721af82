"""Video files and folders of frames as sources."""

import time
from functools import partial

import cv2
import pytest

from edgeface.errors import EdgefaceError
from edgeface.sources import open_source
from edgeface.sources.awaited import Awaited
from edgeface.sources.settings import CameraSettings
from tests.sources.test_sources import BLUE, RED, frame_of, picture, shows


def write_video(path, colours, codec="MJPG"):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 10, (320, 240))
    for colour in colours:
        writer.write(picture(colour))
    writer.release()
    return str(path)


def test_a_video_gives_every_frame_in_its_own_time(tmp_path):
    with open_source(write_video(tmp_path / "12:30 door.avi", [BLUE, RED, BLUE])) as source:
        seen = [(round(frame.time_s, 3), shows(frame, RED)) for frame in source]
    assert seen == [(0, False), (0.1, True), (0.2, False)]


def test_realtime_paces_a_video_and_drops_what_a_slow_reader_missed(tmp_path):
    video = write_video(tmp_path / "door.avi", [BLUE] * 12)
    with open_source(video, realtime=True) as source:
        began_s, times_s = time.monotonic(), []
        for frame in source:
            assert time.monotonic() - began_s >= frame.time_s
            times_s.append(frame.time_s)
            time.sleep(0.5 if len(times_s) == 1 else 0)
    assert not [time_s for time_s in times_s if 0 < time_s < 0.35]


def test_a_folder_is_read_in_counting_order_past_other_files(tmp_path, caplog):
    cv2.imwrite(str(tmp_path / "frame9.png"), picture(BLUE))
    cv2.imwrite(str(tmp_path / "frame11.JPG"), picture(RED))
    for other in ("frame10.jpg", "._frame9.png", "notes.txt"):
        (tmp_path / other).write_text("not a picture")
    with open_source(str(tmp_path), CameraSettings(fps=10)) as source:
        assert [(frame.time_s, shows(frame, RED)) for frame in source] == [(0, False), (0.2, True)]
    assert len(caplog.messages) == 1
    assert "frame10.jpg" in caplog.text


@pytest.mark.parametrize(
    ("name", "cause"), [("dor.avi", "does not exist"), ("", "no frames"), ("a.mp4", "not a video")]
)
def test_a_recording_that_cannot_be_read_is_refused_at_once(tmp_path, name, cause):
    (tmp_path / "a.mp4").write_text("text")
    with pytest.raises(EdgefaceError, match=cause):
        open_source(str(tmp_path / name))


@pytest.mark.parametrize("realtime", [False, True])
@pytest.mark.parametrize("kind", ["video", "folder", "awaited"])
def test_a_disconnected_recording_gives_nothing_and_goes_on_only_in_real_time(
    tmp_path, kind, realtime
):
    path = write_video(tmp_path / "door.avi", [BLUE] * 100)
    if kind == "folder":
        path = str(tmp_path)
        for number in range(100):
            cv2.imwrite(f"{path}/{number}.jpg", picture(BLUE))
    opener = partial(open_source, path, CameraSettings(fps=10), realtime=realtime)
    with Awaited(opener) if kind == "awaited" else opener() as source:
        assert frame_of(source, BLUE).time_s == 0
        source.disconnect()
        assert source.read(0.4) is None
        source.connect()
        assert (frame_of(source, BLUE).time_s >= 0.4) == realtime
