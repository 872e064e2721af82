import io
import struct
import zlib

import cv2
import numpy as np
import PIL.Image
import PIL.ImageFile
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgeface.errors import EdgefaceError
from edgeface.media.photo import read_photo
from tests.media import files as media

# How a camera stores the picture under each EXIF orientation.
STORED = {
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: np.rot90(a),
    7: lambda a: a[::-1, ::-1].swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


@pytest.fixture
def clean():
    return media.photo()


def assert_shows(path, expected):
    frame = read_photo(path)
    assert frame.size == expected.size
    difference = frame.image()[..., ::-1].astype(int) - np.asarray(expected.convert("RGB"))
    assert np.abs(difference).mean() < 3


def tagged(orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    return exif.tobytes()


def encoded(picture, kind, **options):
    picture.save(content := io.BytesIO(), kind, **options)
    return content.getvalue()


@pytest.mark.parametrize("suffix", [".jpg", ".heic", ".png", ".webp", ".tif", ".avif"])
def test_all_eight_orientations(clean, tmp_path, suffix):
    for orientation, store in STORED.items():
        path = tmp_path / f"{orientation}{suffix}"
        stored = PIL.Image.fromarray(store(np.asarray(clean)))
        quality = {} if suffix == ".tif" else {"quality": 90}
        stored.save(path, exif=tagged(orientation), **quality)
        assert_shows(path, clean)


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("IMG_0001.JPG", "RGB", {"progressive": True, "quality": 95}),
        ("print.jpg", "CMYK", {"quality": 95}),
        ("print.tif", "CMYK", {"compression": "tiff_lzw"}),
        ("grey.jpeg", "L", {"quality": 95}),
        ("grey.png", "LA", {}),
        ("grey.pgm", "L", {}),
        ("alpha.PNG", "RGBA", {}),
        ("alpha.webp", "RGBA", {"quality": 95}),
        ("palette.png", "P", {}),
        ("old.bmp", "RGB", {}),
        ("really-heic.jpg", "RGB", {"format": "HEIF", "quality": 90}),
        ("really-gif.jpg", "P", {"format": "GIF"}),
        ("[1] 100%d 🙂 Zoë.png", "RGB", {}),
        ("latin-\udceb.png", "RGB", {}),
    ],
)
def test_colour_modes_and_names(clean, tmp_path, name, mode, options):
    clean.convert(mode).save(tmp_path / name, **options)
    assert_shows(tmp_path / name, clean.convert(mode))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm"])
def test_sixteen_bit_grey(clean, tmp_path, name):
    cv2.imwrite(str(tmp_path / name), np.asarray(clean.convert("L")).astype(np.uint16) * 257)
    assert_shows(tmp_path / name, clean.convert("L"))


def test_sixteen_bit_colour_and_ten_bit_heic(clean, tmp_path):
    deep = np.asarray(clean).astype(np.uint16) * 257
    cv2.imwrite(str(tmp_path / "a.png"), deep[..., ::-1])
    pillow_heif.from_bytes("RGB;16", clean.size, deep.tobytes()).save(
        tmp_path / "a.hif", quality=90
    )
    assert_shows(tmp_path / "a.png", clean)
    assert_shows(tmp_path / "a.hif", clean)


def test_what_was_cut_out_of_a_photo_stays_hidden(clean, tmp_path):
    cut_out = clean.convert("RGBA")
    cut_out.putalpha(0)
    cut_out.save(tmp_path / "a.png")
    assert_shows(tmp_path / "a.png", PIL.Image.new("RGB", clean.size, "grey"))


def test_a_phone_s_extra_pictures_and_video_are_ignored(clean, tmp_path):
    stored, depth = clean.rotate(90, expand=True), PIL.Image.new("L", (40, 30))
    options = {"save_all": True, "append_images": [depth], "exif": tagged(6), "quality": 95}
    stored.save(tmp_path / "iphone.jpg", "MPO", **options)
    motion = encoded(clean, "JPEG", quality=95) + b"\0\0\0\x18ftypmp42" + bytes(999)
    (tmp_path / "motion.jpg").write_bytes(motion)
    assert_shows(tmp_path / "iphone.jpg", clean)
    assert_shows(tmp_path / "motion.jpg", clean)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_faulty_metadata_does_not_cost_the_photo(clean, tmp_path):
    def exif(*entries):
        table = b"".join(struct.pack("<HHI4s", *entry) for entry in entries)
        return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(entries)) + table + bytes(4)

    turned, resolution_as_text = (0x0112, 3, 1, b"\6"), (0x011A, 2, 3, b"72")
    for stored, tags in [
        (clean.rotate(90, expand=True), exif(turned, resolution_as_text)),
        (clean, exif((0x0112, 3, 1, b"\0"))),
        (clean, exif(turned)[:18]),
        (clean, b"Exif\0\0nonsense"),
    ]:
        for path in (tmp_path / "a.jpg", tmp_path / "a.png", tmp_path / "a.webp"):
            stored.save(path, exif=tags, quality=95)
            assert_shows(path, clean)


def test_a_48_megapixel_photo_keeps_its_size_but_not_its_pixels(clean, tmp_path):
    stored = clean.rotate(90, expand=True).resize((8000, 6000), PIL.Image.Resampling.NEAREST)
    stored.save(tmp_path / "a.jpg", exif=tagged(6))
    frame = read_photo(tmp_path / "a.jpg")
    assert (frame.size, frame.image().shape) == ((6000, 8000), (2000, 1500, 3))
    small = cv2.resize(frame.image(), clean.size, interpolation=cv2.INTER_AREA)
    assert np.abs(small[..., ::-1].astype(int) - np.asarray(clean)).mean() < 3


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "HEIF", "WEBP"])
def test_half_a_photo_is_refused(clean, tmp_path, kind):
    content = encoded(clean, kind)
    (tmp_path / "a.jpg").write_bytes(content[: len(content) // 2])
    with pytest.raises(EdgefaceError, match=r"a\.jpg is damaged"):
        read_photo(tmp_path / "a.jpg")


def test_too_many_pixels_are_refused_before_decoding(tmp_path, monkeypatch):
    content = bytearray(encoded(PIL.Image.new("RGB", (8, 8)), "PNG"))
    content[16:24] = struct.pack(">II", 15_000, 15_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    monkeypatch.setattr(PIL.ImageFile.ImageFile, "load", lambda _: pytest.fail("decoded"))
    with pytest.raises(EdgefaceError, match="more than 210 megapixels"):
        read_photo(tmp_path / "a.png")


@pytest.mark.parametrize(
    ("head", "kind"),
    [(b"\xff\x0a", "JPEG XL"), (b"\0\0\0\x0cJXL \r\n\x87\n", "JPEG XL"), (b"%PDF-1.7", "PDF")],
)
def test_another_format_is_called_unsupported_whatever_its_name(tmp_path, head, kind):
    (tmp_path / "a.jpg").write_bytes(head + bytes(100))
    with pytest.raises(EdgefaceError, match=f"a.jpg is in an unsupported format, {kind}. Export"):
        read_photo(tmp_path / "a.jpg")


def test_what_is_no_photo_is_named(tmp_path):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "page.jpg").write_text("<html>Sign in</html>")
    (tmp_path / "folder.jpg").mkdir()
    (tmp_path / "clip.MOV").write_bytes(b"\0\0\0\x14ftypqt  ")
    for name, cause in [
        ("empty.jpg", "is empty"),
        ("page.jpg", "is not a photo"),
        ("folder.jpg", "Is a directory"),
        ("clip.MOV", "edgeface run --source"),
        ("gone.jpg", "does not exist"),
    ]:
        with pytest.raises(EdgefaceError, match=f"{name} .*{cause}"):
            read_photo(tmp_path / name)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
def test_any_damage_gives_a_picture_or_a_message(tmp_path, kind):
    sound = encoded(PIL.Image.radial_gradient("L").resize((64, 48)), kind, exif=tagged(6))

    @settings(max_examples=40)
    @given(
        st.dictionaries(st.integers(0, min(400, len(sound) - 1)), st.integers(0, 255), max_size=3)
    )
    def check(changes):
        (tmp_path / "a").write_bytes(bytes(changes.get(i, byte) for i, byte in enumerate(sound)))
        try:
            assert read_photo(tmp_path / "a").image().shape[2] == 3
        except EdgefaceError as error:
            assert str(error).startswith(str(tmp_path / "a"))

    check()
