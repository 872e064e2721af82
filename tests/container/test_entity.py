"""Home Assistant's camera entities as a source."""

import io
import itertools
import re
import time

import av
import numpy as np
import pytest

from edgeface import supervisor as client
from edgeface.errors import EdgefaceError
from edgeface.sources import CameraFault, open_source
from edgeface.sources.settings import CameraSettings
from tests.web.house import jpeg

SOURCE, FPS = "homeassistant:camera.porch", 10
STATE, STILL = "/core/api/states/camera.porch", "/core/api/camera_proxy/camera.porch"
HLS = "/core/api/hls/abc"


def grey(level):
    return np.full((120, 160, 3), level, np.uint8)


def levels(count, **camera):
    with open_source(SOURCE, CameraSettings(**camera)) as source:
        frames = itertools.islice(source, count)
        return [(round(frame.image().mean() / 5) * 5, frame.time_s) for frame in frames]


def offer_a_stream(supervisor, is_live):
    """Parts of half a second, two to a segment, in which frame N has the brightness 5 N."""
    options = {"movflags": "empty_moov+default_base_moof", "frag_duration": "500000"}
    with av.open(whole := io.BytesIO(), "w", "mp4", container_options=options) as container:
        stream = container.add_stream("libx264", FPS, {"tune": "zerolatency", "g": str(FPS)})
        stream.width, stream.height, stream.options = (
            160,
            120,
            stream.options | {"sc_threshold": "0"},
        )
        for number in range(50):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(grey(5 * number), "bgr24")))
    init, *parts = re.split(rb"(?s)(?=\0\0..moof)", whole.getvalue())
    made = [3]

    def playlist(query):
        segment, part = map(int, re.findall(r"\d+", query))
        made[0] = max(made[0], 2 * segment + part + 1)
        if made[0] > (len(parts) if is_live else 3):
            return 404
        line = '#EXT-X-PART:DURATION=0.500,URI="./segment/{}.{}.m4s"{}\n'
        keys = (",INDEPENDENT=YES", "")
        return "".join(line.format(*divmod(n, 2), keys[n % 2]) for n in range(made[0])).encode()

    supervisor.streams["camera.porch"] = {"url": "/api/hls/abc/master_playlist.m3u8"}
    supervisor.answers |= {f"{HLS}/segment/{n // 2}.{n % 2}.m4s": p for n, p in enumerate(parts)}
    supervisor.answers |= {f"{HLS}/init.mp4": init, f"{HLS}/playlist.m3u8": playlist}


@pytest.fixture
def porch(supervisor):
    stills = (jpeg(grey(level)) for level in itertools.cycle([10, 10, 200, 200, 220, 240]))
    supervisor.answers[STATE] = {"attributes": {"supported_features": 2}}
    supervisor.answers[STILL] = lambda _: next(stills)
    return supervisor


def test_a_stream_is_joined_at_its_last_key_frame_and_played_at_its_pace(porch):
    offer_a_stream(porch, is_live=True)
    seen = levels(12)
    assert 50 <= seen[0][0] <= 100 and sorted(seen) == seen and STILL not in porch.asked
    assert f"{HLS}/segment/0.0.m4s" not in porch.asked
    (first, first_s), (last, last_s) = seen[3], seen[-1]
    assert last_s - first_s > 0.5 * (last - first) / 5 / FPS


@pytest.mark.parametrize("has_a_dead_stream", [False, True])
def test_no_picture_from_before_the_door_looked_is_taken_for_the_present(porch, has_a_dead_stream):
    if has_a_dead_stream:
        offer_a_stream(porch, is_live=False)
    assert [level for level, _ in levels(3)] == [200, 220, 240]


@pytest.mark.parametrize(
    ("path", "answer", "words"),
    [
        (STATE, 404, "camera.porch is not among its entities"),
        (STATE, 502, "does not answer"),
        (STATE, b"{", "does not answer"),
        (STILL, 503, "is turned off"),
        (STILL, jpeg(grey(50)), "same picture over and over"),
        (STILL, lambda _: f"#EXTM3U {time.monotonic()}".encode(), "no usable picture"),
    ],
    ids=["unknown", "starting", "cut off", "off", "stale", "text"],
)
def test_a_fault_is_named(porch, path, answer, words):
    porch.answers[path] = answer
    with pytest.raises(CameraFault, match=words):
        levels(1, frozen_s=0.5)


def test_the_token_follows_no_redirect_and_is_not_used_outside_the_app(porch, monkeypatch):
    porch.answers["/moved"] = 302
    with pytest.raises(EdgefaceError, match="302"):
        client.get("/moved")
    monkeypatch.delenv("EDGEFACE_CONTAINER")
    with pytest.raises(CameraFault, match="Only the Home Assistant app"):
        levels(1)
    assert porch.asked == ["/moved"]
