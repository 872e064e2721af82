import struct
from pathlib import Path

import cv2
import numpy as np
import pytest

from edgeface.errors import EdgefaceError
from edgeface.media.types import Box
from edgeface.media.video import read_video
from lab.rig import clips
from tests.media import files as media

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
        part = frame.crop(Box(40, 60, 80, 90)).astype(int) - frame.image()[60:150, 40:120]
        assert np.abs(part).mean() < 1.5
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
        ("latin-\udceb.mp4", ""),
        ("interlaced.mts", "-c:v libx264 -flags +ildct+ilme -pix_fmt yuv420p"),
        ("interlaced-ten-bit.mkv", "-c:v libx264 -flags +ildct+ilme -pix_fmt yuv422p10le"),
        ("full-range.mp4", "-c:v libx264 -pix_fmt yuvj444p"),
        ("hd.mp4", "-c:v libx264 -vf scale=out_color_matrix=bt709 -colorspace bt709"),
        ("squeezed.mp4", "-c:v libx264 -vf scale=96:240,setsar=2 -pix_fmt yuv420p"),
        ("squeezed.avi", "-c:v mjpeg -q:v 3 -vf scale=96:240,setsar=2"),
        ("flattened.ts", f"{HEVC} yuv420p -vf scale=192:120,setsar=1/2"),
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
    (tmp_path / "empty.mp4").touch()
    media.ffmpeg("-f", "lavfi", "-i", "sine=duration=0.1", tmp_path / "sound.mp4")
    for name, cause in [
        ("half.mp4", "is damaged"),
        ("empty.mp4", "is damaged"),
        ("sound.mp4", "is not a video"),
        ("gone.mp4", "does not exist"),
    ]:
        with pytest.raises(EdgefaceError, match=cause):
            next(read_video(tmp_path / name))


def moving_bar(count, size=(320, 240)):
    for step in range(count):
        image = np.full((size[1], size[0], 3), 60, np.uint8)
        image[:, 8 * step % 256 :][:, :40] = 220
        yield image


def test_a_container_s_pixel_aspect_overrules_its_codec_s(tmp_path):
    plain = clips.encode(tmp_path / "plain.mp4", moving_bar(3), "-vf setsar=1")
    media.ffmpeg("-i", plain, "-c", "copy", "-aspect", "8:3", tmp_path / "wide.mkv")
    assert {frame.size for frame in read_video(tmp_path / "wide.mkv")} == {(640, 240)}


def test_movement_in_an_interlaced_video_is_not_combed(tmp_path):
    options = "-vf tinterlace=interleave_top -flags +ildct+ilme -crf 10"
    for frame in read_video(clips.encode(tmp_path / "a.ts", moving_bar(8), options)):
        rows = frame.image()[:-1, :, 1].astype(int)
        assert np.abs(np.diff(rows, axis=0)).max() < 30


@pytest.mark.parametrize("codec", ["libx264", "libx264 -bf 2", "libx265", "mjpeg"])
def test_a_change_of_size_or_shape_loses_no_frame_and_time_goes_on(tmp_path, codec):
    suffix = ".mjpeg" if codec == "mjpeg" else ".ts"
    shapes = ["320:240,setsar=1", "640:360,setsar=1", "160:240,setsar=2"]
    parts = [
        clips.encode(
            tmp_path / f"{n}{suffix}", moving_bar(6), f"-c:v {codec} -vf scale={shape}", 25
        )
        for n, shape in enumerate(shapes)
    ]
    (whole := tmp_path / f"all{suffix}").write_bytes(b"".join(map(Path.read_bytes, parts)))
    frames = list(read_video(whole))
    assert [frame.size for frame in frames] == [(320, 240)] * 6 + [(640, 360)] * 6 + [
        (320, 240)
    ] * 6
    assert all(frame.image().shape[1::-1] == frame.size for frame in frames)
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(18) / 25, abs=0.09)


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        *(("a.mp4", "libx264"), ("a.mp4", "libx265"), ("a.ts", "libx264"), ("a.flv", "libx264")),
        *(("a.mkv", "libx264 -cluster_time_limit 500"), ("a.avi", "mjpeg")),
    ],
)
@pytest.mark.parametrize("rubbish", [bytes, np.random.default_rng(0).bytes])
def test_a_damaged_stretch_loses_only_its_own_frames(tmp_path, name, codec, rubbish):
    grain = np.random.default_rng(0).integers(0, 40, (100, 15, 20, 3), np.uint8)
    images = [a + cv2.resize(b, (320, 240)) for a, b in zip(moving_bar(100), grain, strict=True)]
    content = bytearray(clips.encode(tmp_path / name, images, f"-c:v {codec} -g 10").read_bytes())
    start, length = len(content) * 4 // 10, len(content) // 20
    content[start : start + length] = rubbish(length)
    (tmp_path / name).write_bytes(content)
    frames = list(read_video(tmp_path / name))
    assert len(frames) >= 75
    assert 8.5 < frames[-1].time_s < 10.5
    for frame, image in zip(frames[-30:], images[-30:], strict=True):
        assert cv2.absdiff(frame.image(), image).mean() < 6
