"""An idle compressed video is not decoded, and yet nobody who came is missed."""

import cv2
import numpy as np
import pytest

from edgeface.doctor.camera import check_flow
from edgeface.media.frame import Frame
from edgeface.media.video import Stamps, open_video, read_video
from edgeface.sources import idle_decoder, open_source
from edgeface.sources.changes import Stillness
from edgeface.sources.settings import CameraSettings
from lab.checks import idle_decoding
from lab.rig import clips

FPS, SECONDS = 10, 20
RANDOM = np.random.default_rng(0)
PORCH = cv2.resize(RANDOM.integers(40, 160, (12, 16, 3), np.uint8), (320, 240))
GRAIN = RANDOM.integers(0, 5, (7, 240, 320, 3), np.uint8)
HEAD = cv2.resize(RANDOM.integers(200, 250, (10, 10, 3), np.uint8), (50, 50))
KINDS = {
    "plain": "",
    "b-frames": "-bf 2",
    "constant-rate": "-b:v 300k -minrate 300k -maxrate 300k -bufsize 300k -nal-hrd cbr",
    "padded": "-b:v 900k -minrate 900k -maxrate 900k -bufsize 90k -nal-hrd cbr -qmin 28",
    "h265": "-c:v libx265 -bf 2",
}


def porch(visit_s=(0, 0), clock=False):
    for number in range(FPS * SECONDS):
        image = PORCH.copy()
        if visit_s[0] <= number / FPS < visit_s[1]:
            image[100:150, 60:110] = HEAD
        if clock:
            cv2.putText(image, f"{number // FPS + 35}", (200, 22), 0, 0.8, (255, 255, 255), 3)
        yield image + GRAIN[number % len(GRAIN)]


def video(folder, options="", **scene):
    return clips.encode(folder / "a.ts", porch(**scene), f"-g {2 * FPS} {options}", FPS)


def has_visitor(frame):
    return frame.image()[110:140, 70:100].mean() > 190


def watch(path, is_present=lambda _: False, **settings):
    """The times of the frames given, and of those with the visitor."""
    times_s, visitor_s = [], []
    with open_source(str(path), CameraSettings(**settings)) as source:
        for frame in source:
            source.may_idle = not is_present(frame)
            times_s.append(round(frame.time_s, 2))
            visitor_s += times_s[-1:] * bool(has_visitor(frame))
    assert times_s == sorted(set(times_s))
    return times_s, visitor_s


def between(times_s, start_s, end_s):
    return [time_s for time_s in times_s if start_s <= time_s < end_s]


def every_frame(start_s, end_s):
    return [number / FPS for number in range(round(start_s * FPS), round(end_s * FPS))]


@pytest.mark.parametrize(
    ("kind", "visit_s"),
    [
        *((kind, visit_s) for kind in KINDS for visit_s in [(13.5, 14.4), (19, 19.8)]),
        # Where spare bytes are spent on noise, nothing tells of a visit between two key frames.
        *((kind, (12.4, 13.2)) for kind in KINDS if kind != "constant-rate"),
    ],
)
def test_a_short_visit_between_across_or_after_key_frames_is_given_whole(tmp_path, kind, visit_s):
    times_s, visitor_s = watch(video(tmp_path, KINDS[kind], visit_s=visit_s))
    assert visitor_s == every_frame(*visit_s)
    assert between(times_s, 6, 12) == [6, 8, 10]


def test_the_large_packets_with_which_an_encoder_starts_hide_no_visit(tmp_path):
    _, visitor_s = watch(video(tmp_path, KINDS["b-frames"], visit_s=(6.4, 7.2)))
    assert visitor_s == every_frame(6.4, 7.2)


@pytest.mark.parametrize("picture", ["coarse noise", "bricks", "night"])
def test_noise_and_poor_compression_do_not_keep_it_awake_and_a_small_face_wakes_it(
    tmp_path, monkeypatch, picture
):
    monkeypatch.setattr(idle_decoder.PacketSizes, "jumps", lambda *_: False)
    camera = idle_decoding.PICTURES[picture], idle_decoding.ENCODINGS["poor quality"]
    idle_decoding.film(path := tmp_path / "a.mp4", *camera, size=(640, 480), seed=0)
    quiet, visit = idle_decoding.shares_given(path)
    assert quiet < 0.2  # a clock that hardly shows may wake it once or twice
    assert visit == 1


def test_a_key_frame_is_not_decoded_again_when_a_packet_wakes_it(tmp_path):
    with open_video(video(tmp_path, visit_s=(12.4, 13.2))) as opened:
        decode, decoded_s = opened.decoder.decode, []
        opened.decoder.decode = lambda coded: decoded_s.append(coded.time_s) or decode(coded)
        player = idle_decoder.IdleDecoder(opened.decoder, CameraSettings(), None)
        player.may_idle = True
        frames = [
            frame for coded in opened.pictures(Stamps(opened)) for frame in player.take(coded)
        ]
    assert between(decoded_s, 11.99, 13.99) == pytest.approx(every_frame(12, 14))
    clean = {round(frame.time_s, 2): frame.checksum() for frame in read_video(tmp_path / "a.ts")}
    assert all(frame.checksum() == clean[round(frame.time_s, 2)] for frame in frames)


def test_a_packet_that_is_large_for_no_reason_wakes_it_only_until_the_next_comparison(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(
        idle_decoder.PacketSizes, "jumps", lambda *given: 10.15 < given[2].time_s < 10.25
    )
    assert between(watch(video(tmp_path))[0], 8, 14) == [8, *every_frame(10, 10.6), 12]


def test_a_change_that_no_packet_gives_away_is_caught_up_from_the_last_key_frame(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(idle_decoder.PacketSizes, "jumps", lambda *_: False)
    times_s, visitor_s = watch(video(tmp_path, visit_s=(10.3, 12.5)))
    assert visitor_s == every_frame(10.3, 12.5)
    assert between(times_s, 4, 10) == [4, 6, 8]
    assert between(times_s, 16, 18) == [16]


def test_somebody_who_stands_still_keeps_it_awake_and_a_picture_does_not(tmp_path):
    path = video(tmp_path, visit_s=(3, 20))
    assert watch(path, is_present=has_visitor)[1] == every_frame(3, 20)
    assert between(watch(path)[1], 10, 18) == [10, 12, 14, 16]


def test_a_printed_clock_does_not_keep_it_awake(tmp_path):
    times_s, visitor_s = watch(video(tmp_path, clock=True, visit_s=(18.5, 19)))
    assert between(times_s, 10, 18) == [10, 12, 14, 16]
    assert visitor_s == every_frame(18.5, 19)


def test_a_small_faint_clock_is_still_known_when_all_its_digits_turn():
    stillness, changes = Stillness(CameraSettings()), []
    for second in range(12):
        image = np.full((480, 640, 3), 200, np.uint8)
        image[8:24, 320:336] += 24 * (second % 2)
        image[8:24, 256:320] += 24 * (second >= 10)
        changes.append(stillness.changed(Frame.of_image(image)))
    assert not any(changes)


@pytest.mark.parametrize(
    ("settings", "wakes"),
    [
        ({"zone": (0.5, 0, 1, 1)}, False),
        ({"ignore": [(0.1, 0.3, 0.5, 0.7)]}, False),
        ({"ignore": [(0, 0, 0.6, 1), (0.5, 0, 1, 1)]}, False),
        ({"zone": (0, 0.5, 1, 1), "rotation": 90}, False),
        ({"zone": (0, 0, 1, 0.5), "rotation": 90}, True),
    ],
)
def test_only_a_change_where_the_door_looks_wakes_it(tmp_path, monkeypatch, settings, wakes):
    monkeypatch.setattr(idle_decoder.PacketSizes, "jumps", lambda *_: False)
    times_s, _ = watch(video(tmp_path, visit_s=(9, 13)), **settings)
    assert (between(times_s, 8, 12) != [8, 10]) == wakes


def test_without_whole_key_frames_everything_is_decoded(tmp_path):
    assert watch(video(tmp_path, "-intra-refresh 1"))[0] == every_frame(0, SECONDS)


@pytest.mark.parametrize(
    ("kind", "frames"),
    [
        *((kind, 50) for kind in KINDS),
        ("constant-rate", 22),
        ("constant-rate", 250),
        ("plain", 250),
    ],
)
def test_no_visit_of_two_seconds_is_lost_between_rare_key_frames(tmp_path, kind, frames):
    path = video(tmp_path, f"{KINDS[kind]} -g {frames}", visit_s=(15.5, 17.5))
    assert watch(path)[1] == every_frame(15.5, 17.5)


def test_no_visit_is_lost_when_key_frames_become_rare(tmp_path):
    options = f"{KINDS['constant-rate']} -g 250 -force_key_frames 0,2,4,6,8,10,15"
    times_s, visitor_s = watch(video(tmp_path, options, visit_s=(10.1, 12.1)))
    assert visitor_s == every_frame(10.1, 12.1)
    assert between(times_s, 6, 10) == [6, 8]


def test_between_rare_key_frames_packets_too_small_for_a_face_are_not_decoded(tmp_path):
    times_s, visitor_s = watch(video(tmp_path, "-g 50 -qp 30", visit_s=(16, 18)))
    assert between(times_s, 10, 15) == [10]
    assert visitor_s == every_frame(16, 18)


@pytest.mark.parametrize(("frames", "advice"), [(20, "Every 2.0 s"), (40, "which is 20 frames")])
def test_the_doctor_names_the_setting_that_would_save_the_work(tmp_path, frames, advice):
    with open_source(str(video(tmp_path, f"-g {frames}"))) as source:
        assert len(list(source)) == FPS * SECONDS  # nobody said that it may idle
        [finding] = check_flow(source.flow)
    assert advice in str(finding)


def test_a_damaged_stream_is_named_while_its_frames_go_on(tmp_path):
    content = bytearray((path := video(tmp_path)).read_bytes())
    for start in range(188 * 40 + 60, len(content), 188 * 11):
        content[start : start + 40] = b"\x55" * 40
    path.write_bytes(content)
    with open_source(str(path)) as source:
        assert len(list(source)) > FPS * SECONDS / 2
        assert source.flow.trouble.state == "damaged"


def slow_down(monkeypatch, decoder, speed, now_s):
    """Decoding moves the clock `now_s[0]` on."""
    decode = decoder.decode

    def slowly(coded):
        now_s[0] += bool(coded) / FPS / speed
        return decode(coded)

    monkeypatch.setattr(idle_decoder, "monotonic", lambda: now_s[0])
    monkeypatch.setattr(decoder, "decode", slowly)
    monkeypatch.setattr(decoder, "use_cores", lambda: False)


@pytest.mark.parametrize("speed", [3, 0.8, 0.3])  # of decoding, over that of the camera
def test_a_slow_board_skips_ahead_and_never_shows_an_old_picture(tmp_path, monkeypatch, speed):
    path, now_s, shown = video(tmp_path, visit_s=(8.3, 16)), [0.0], []
    monkeypatch.setattr(idle_decoder.PacketSizes, "jumps", lambda *_: False)
    with open_video(path) as opened:
        slow_down(monkeypatch, opened.decoder, speed, now_s)
        player = idle_decoder.IdleDecoder(opened.decoder, CameraSettings(), lambda: now_s[0])
        player.may_idle = True
        for coded in opened.pictures(Stamps(opened)):
            now_s[0] = max(now_s[0], coded.time_s)
            for frame in player.take(coded):
                shown.append((frame, now_s[0]))
                player.may_idle = not has_visitor(frame)
    assert max(at_s - frame.time_s for frame, at_s in shown) <= idle_decoder.STALE_S
    visitor = [(frame.time_s, at_s) for frame, at_s in shown if has_visitor(frame)]
    assert visitor[0][1] < 8.3 + 2 + 1 / speed
    assert max(np.diff([time_s for time_s, _ in visitor])) < 4.1  # the door takes 5 s for absence
    assert bool(player.flow.trouble) == (speed < 1)
    clean = {round(frame.time_s, 2): frame.checksum() for frame in read_video(path)}
    assert all(frame.checksum() == clean[round(frame.time_s, 2)] for frame, _ in shown)


@pytest.mark.parametrize("kind", ["b-frames", "h265"])
def test_more_cores_give_the_same_frames(tmp_path, monkeypatch, kind):
    path = video(tmp_path, KINDS[kind], visit_s=(13.5, 14.4))
    monkeypatch.setattr("os.cpu_count", lambda: 4)
    with open_video(path) as opened:
        assert opened.decoder.use_cores() and not opened.decoder.use_cores()
        player, frames = idle_decoder.IdleDecoder(opened.decoder, CameraSettings(), None), []
        player.may_idle = True
        for coded in opened.pictures(Stamps(opened)):
            frames += player.take(coded)
    assert [round(f.time_s, 2) for f in frames if has_visitor(f)] == every_frame(13.5, 14.4)
    assert between([round(frame.time_s, 2) for frame in frames], 6, 12) == [6, 8, 10]


def test_large_pictures_are_decoded_on_two_cores_at_most(tmp_path, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 4)
    monkeypatch.setattr("edgeface.media.decoder.LARGE_PIXELS", 320 * 240 - 1)
    with open_video(video(tmp_path)) as opened:
        assert [opened.decoder.use_cores(count) for count in (1, 2, 4)] == [False, True, False]
