"""A substream's address is suggested, checked, and kept as secret as the source."""

import pytest

from edgeface.address import suggested_substream
from edgeface.backup.secrets import without_secrets
from edgeface.doctor.camera import check_substream
from edgeface.errors import EdgefaceError
from edgeface.settings.edit import save_changes
from edgeface.settings.schema import Settings, load_settings
from edgeface.sources.source import Flow


@pytest.mark.parametrize(
    ("main", "small", "shown"),
    [
        ("/Preview_01_main", "/Preview_01_sub", None),
        ("/h264Preview_02_main", "/h264Preview_02_sub", None),
        ("/ISAPI/Streaming/channels/101", "/ISAPI/Streaming/channels/102", None),
        ("/Streaming/Channels/1101/", "/Streaming/Channels/1102/", "/Streaming/Channels/1102"),
        ("/mpeg/1080p/media.amp", "/mpeg/media.amp", None),
        ("/cam/realmonitor?channel=1&subtype=0", "/cam/realmonitor?channel=1&subtype=1", None),
        ("/stream1", "/stream2", None),
        ("/stream1?token=s3cret", "/stream2?token=s3cret", "/stream2?..."),
    ],
)
def test_the_substream_of_a_known_make_is_suggested_without_its_secrets(main, small, shown):
    source = f"rtsp://me:s3cret@bell:554{main}"
    suggestion = suggested_substream(source)
    assert suggestion.address == f"rtsp://me:s3cret@bell:554{small}"
    assert suggestion.shown == f"rtsp://USER:PASSWORD@bell:554{shown or small}"
    [finding] = check_substream(Settings(source=source), Flow())
    assert suggestion.shown in finding.text
    assert "s3cret" not in finding.text + repr(suggestion)


@pytest.mark.parametrize(
    "source",
    [
        "0",
        "rtsp://a/stream2",
        "rtsp://a/stream12",
        "rtsps://a:7441/s3cret",
        "rtsp://u:s3/cret@a/stream1",
    ],
)
def test_no_other_source_gets_a_suggestion(source):
    assert suggested_substream(source) is None


@pytest.mark.parametrize(
    ("source", "substream", "cause"),
    [
        ("rtsp://a/1", "rtsp://u:s3cret/x@a/2", "camera.substream must look like"),
        ("rtsp://a/1", "u:s3cret@a/2", "camera.substream must begin with"),
        ("rtsp://a/1", "rtsp://a/2?password=s3cret #x", "camera.substream is cut off"),
        ("rtsp://a/1", "a/s3cret", "two network addresses, or two files"),
        ("0", "rtsp://u:s3cret@a/2", "two network addresses, or two files"),
        ("a.mp4", "1", "two network addresses, or two files"),
    ],
)
def test_a_substream_that_cannot_work_is_refused_unquoted(tmp_path, source, substream, cause):
    (config := tmp_path / "a.yaml").write_text(
        f"source: {source}\ncamera:\n substream: {substream}"
    )
    with pytest.raises(EdgefaceError, match=f"line 3: .*{cause}") as caught:
        load_settings(config)
    assert "s3cret" not in str(caught.value)


def test_the_substream_is_kept_as_secret_as_the_source_and_goes_with_it(tmp_path):
    (config := tmp_path / "a.yaml").write_text("source: rtsp://a/stream1\n")
    config.chmod(0o644)
    save_changes(config, {"camera.substream": "rtsp://u:s3cret@a/stream2"})
    settings = load_settings(config)
    assert config.stat().st_mode & 0o007 == 0
    assert "s3cret" not in repr(settings) + str(without_secrets(settings, tmp_path))
    assert load_settings(config, source="rtsp://b/stream1").camera.substream is None
    config.write_text("source: a.mp4\ncamera:\n  substream: b.mp4\n")
    assert load_settings(config).camera.substream == str(tmp_path / "b.mp4")
