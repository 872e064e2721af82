import struct
from pathlib import Path

import cv2
import numpy as np
import pytest

from edgeface.errors import EdgefaceError
from edgeface.vision.video import read_video
from tests import media

HEVC = "-c:v libx265 -x265-params log-level=none:pools=1 -tag:v hvc1 -pix_fmt"


@pytest.fixture
def faces():
    return [media.photo(person) for person in range(3)]


def assert_shows(path, pictures):
    times_s = []
    for frame, picture in zip(read_video(path), pictures, strict=True):
        assert frame.size == (192, 240)
        difference = frame.image()[..., ::-1].astype(int) - cv2.resize(
            np.array(picture), frame.size
        )
        assert np.abs(difference).mean() < 8
        times_s.append(frame.time_s)
    assert times_s == pytest.approx(np.arange(len(pictures)) / 5, abs=0.01)


def set_rotation(path, clockwise_degrees):
    """Write the display matrix, as a phone does. FFmpeg's option for it differs by version."""
    content, angle = bytearray(path.read_bytes()), np.radians(clockwise_degrees)
    cos, sin = round(np.cos(angle)) << 16, round(np.sin(angle)) << 16
    struct.pack_into(">5i", content, content.rindex(b"tkhd") + 44, cos, sin, 0, -sin, cos)
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("android.mp4", ""),
        ("IMG_0001.MOV", f"{HEVC} yuv420p"),
        ("ten-bit.MOV", f"{HEVC} yuv420p10le"),
        ("browser.webm", "-c:v libvpx -b:v 1M -live 1"),
        ("webcam.avi", "-c:v mjpeg -q:v 3"),
        ("webcam.mkv", "-c:v mjpeg -q:v 3"),
        ("camcorder.mts", "-c:v libx264 -pix_fmt yuv420p"),
        ("[1] 100%d 🙂 Zoë?.mp4", ""),
    ],
)
def test_codecs_containers_and_names(faces, tmp_path, name, options):
    assert_shows(media.write_video(tmp_path / name, faces, *options.split()), faces)


def test_a_name_is_never_taken_for_an_address(faces, tmp_path, monkeypatch):
    media.write_video(tmp_path / "door:12.mp4", faces)
    monkeypatch.chdir(tmp_path)
    assert_shows(Path("door:12.mp4"), faces)


@pytest.mark.parametrize("codec", ["libx264", "mjpeg"])
@pytest.mark.parametrize(
    ("degrees", "stored"),
    [(90, "transpose=cclock"), (180, "hflip,vflip"), (270, "transpose=clock")],
)
def test_a_phone_s_rotation_is_applied(faces, tmp_path, codec, degrees, stored):
    path = media.write_video(tmp_path / "a.mov", faces, "-vf", stored, "-c:v", codec, "-q:v", 3)
    set_rotation(path, degrees)
    assert_shows(path, faces)


def test_a_varying_frame_rate_keeps_the_true_times(faces, tmp_path):
    uneven = ("-vf", "setpts=N*N/TB", "-vsync", "vfr", "-c:v", "libx264")
    path = media.write_video(tmp_path / "a.mp4", faces * 2, *uneven, "-bf", 0)
    assert [frame.time_s for frame in read_video(path)] == pytest.approx([0, 1, 4, 9, 16, 25])


def test_a_long_video_is_refused_before_its_first_frame(faces, tmp_path):
    path = media.write_video(tmp_path / "a.mp4", faces * 21, fps=1)
    with pytest.raises(EdgefaceError, match="longer than 1 minute"):
        next(read_video(path, max_duration_s=60))
    assert len(list(read_video(path, max_duration_s=64))) == 63


def test_a_video_that_hides_its_length_is_stopped_at_the_limit(faces, tmp_path):
    path = media.write_video(tmp_path / "a.mkv", faces * 30, "-c:v", "mjpeg", "-live", 1, fps=1)
    times_s = []
    with pytest.raises(EdgefaceError, match="longer than 1 minute"):
        for frame in read_video(path, max_duration_s=60):
            times_s.append(frame.time_s)
    assert times_s[-1] == 60


def test_a_huge_picture_is_refused_before_its_first_frame(tmp_path):
    source = ("-f", "lavfi", "-i", "color=size=8200x4400", "-frames:v", 1)
    media.ffmpeg(*source, "-c:v", "mjpeg", tmp_path / "a.avi")
    with pytest.raises(EdgefaceError, match="larger than 8K"):
        next(read_video(tmp_path / "a.avi"))


def test_what_is_no_video_is_named(faces, tmp_path):
    content = media.write_video(tmp_path / "whole.mp4", faces).read_bytes()
    (tmp_path / "half.mp4").write_bytes(content[: len(content) // 2])
    (tmp_path / "latin-\udceb.mp4").write_bytes(content)
    (tmp_path / "empty.mp4").touch()
    media.ffmpeg("-f", "lavfi", "-i", "sine=duration=0.1", tmp_path / "sound.mp4")
    for name, cause in [
        ("half.mp4", "is damaged"),
        ("empty.mp4", "is damaged"),
        ("sound.mp4", "is not a video"),
        ("gone.mp4", "does not exist"),
        ("latin-\udceb.mp4", "not UTF-8"),
    ]:
        with pytest.raises(EdgefaceError, match=cause):
            next(read_video(tmp_path / name))
