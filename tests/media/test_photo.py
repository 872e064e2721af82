import io
import struct
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
import PIL.Image
import PIL.ImageFile
import PIL.PngImagePlugin
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgeface.errors import EdgefaceError
from edgeface.media import heif, limits, photo, raster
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


@pytest.mark.parametrize("name", ["a.png", "a.heic", "a.avif"])
def test_what_was_cut_out_of_a_photo_stays_hidden(clean, tmp_path, name):
    cut_out, expected = clean.convert("RGBA"), clean.copy()
    cut_out.putalpha(
        PIL.Image.linear_gradient("L").point(lambda v: v // 128 * 255).resize(clean.size, 0)
    )
    cut_out.save(tmp_path / name, quality=95)
    expected.paste("grey", (0, 0, clean.width, clean.height // 2))
    assert_shows(tmp_path / name, expected)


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


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "HEIF", "AVIF", "WEBP"])
def test_half_a_photo_is_refused(clean, tmp_path, kind):
    content = encoded(clean, kind)
    (tmp_path / "a.jpg").write_bytes(content[: len(content) // 2])
    with pytest.raises(EdgefaceError, match=r"a\.jpg is damaged"):
        read_photo(tmp_path / "a.jpg")


def stating(size, kind, **options):
    """A small photo whose header gives another size."""
    content = bytearray(encoded(PIL.Image.new("RGB", (96, 64)), kind, **options))
    if kind == "PNG":
        content[16:24] = struct.pack(">II", *size)
        content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
        return content
    field = {
        "JPEG": lambda width, height: struct.pack(">BHH", 8, height, width),
        "WEBP": lambda *sides: b"\x9d\x01\x2a" + struct.pack("<HH", *sides),
        "BMP": lambda *sides: struct.pack("<II", *sides),
        "GIF": lambda *sides: struct.pack("<HH", *sides),
        "TIFF": lambda width, height: struct.pack("<IHHII", width, 257, 4, 1, height),
    }.get(kind, lambda *sides: b"ispe" + struct.pack(">III", 0, *sides))
    assert field(96, 64) in content
    return content.replace(field(96, 64), field(*size))


MP_48, MP_200 = (8064, 6048), (16320, 12240)


@pytest.mark.parametrize(
    ("size", "kind", "options", "verdict"),
    [
        ((15_000, 15_000), "PNG", {}, "more than 210 megapixels"),
        ((15_000, 15_000), "HEIF", {}, "more than 210 megapixels"),
        ((50_000_000, 1), "PNG", {}, "more than 65,535 pixels long"),
        (MP_200, "JPEG", {}, "was decoded"),
        (MP_200, "JPEG", {"progressive": True}, "too much memory, at 200 megapixels"),
        (MP_48, "JPEG", {"progressive": True}, "was decoded"),
        (MP_48, "JPEG", {"progressive": True, "subsampling": 0}, "too much memory"),
        (MP_48, "WEBP", {}, "too much memory"),
        (MP_48, "PNG", {}, "was decoded"),
        (MP_48, "HEIF", {}, "was decoded"),
        (MP_48, "AVIF", {}, "was decoded"),
        (MP_48, "AVIF", {"subsampling": "4:4:4"}, "too much memory"),
        (MP_48, "TIFF", {"exif": tagged(6)}, "too much memory"),
        *[(MP_200, kind, {}, "too much memory") for kind in ("PNG", "HEIF", "AVIF", "BMP")],
        *[(MP_200, kind, {}, "too much memory") for kind in ("GIF", "TIFF")],
    ],
)
def test_the_header_decides_whether_a_photo_is_decoded(
    tmp_path, monkeypatch, size, kind, options, verdict
):
    def decode(*_):
        raise limits.UnusablePhoto("was decoded")

    (tmp_path / "a.jpg").write_bytes(stating(size, kind, **options))
    monkeypatch.setattr(PIL.ImageFile.ImageFile, "load", decode)
    monkeypatch.setattr(heif, "_decoded", decode)
    with pytest.raises(EdgefaceError, match=f"a.jpg .*{verdict}"):
        read_photo(tmp_path / "a.jpg")


def test_a_jpeg_with_a_scan_for_each_channel_costs_as_much_as_a_progressive_one(tmp_path):
    content = stating(MP_200, "JPEG").replace(b"\xff\xda\0\x0c\3", b"\xff\xda\0\x0c\1")
    (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(EdgefaceError, match="too much memory"):
        read_photo(tmp_path / "a.jpg")


def test_a_huge_file_is_not_read(tmp_path):
    with (tmp_path / "a.tif").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(EdgefaceError, match=r"a\.tif is larger than 120 MB"):
        read_photo(tmp_path / "a.tif")


def test_a_phone_s_jpeg_is_decoded_finely_only_for_a_close_look(clean, tmp_path, monkeypatch):
    sizes, decode = [], raster._as_image
    monkeypatch.setattr(raster, "_as_image", lambda *a: sizes.append(a[0].size) or decode(*a))
    stored = PIL.Image.fromarray(STORED[7](np.asarray(clean))).resize((4032, 3024))
    stored.save(tmp_path / "a.jpg", exif=tagged(7))
    frame = read_photo(tmp_path / "a.jpg")
    (tmp_path / "a.jpg").unlink()
    whole = frame.crop(frame.box, 640 / 4032)
    assert sizes == [(1008, 756)]
    for image in (whole, frame.image()):
        small = cv2.resize(image, clean.size, interpolation=cv2.INTER_AREA)
        assert np.abs(small[..., ::-1].astype(int) - np.asarray(clean)).mean() < 3
    assert sizes == [(1008, 756), (2016, 1512)]


@pytest.mark.parametrize("orientation", [1, 5, 6])
@pytest.mark.parametrize("working_px", [1500, 70])
def test_a_heic_in_tiles_as_phones_save_it(clean, tmp_path, monkeypatch, orientation, working_px):
    monkeypatch.setattr(limits, "WORKING_PX", working_px)
    upright = clean.resize((200, 280))
    stored = PIL.Image.fromarray(STORED[orientation](np.asarray(upright)))
    stored.save(tmp_path / "a.heic", exif=tagged(orientation), quality=90, tile_size=128)
    assert b"grid" in (tmp_path / "a.heic").read_bytes()
    frame = read_photo(tmp_path / "a.heic")
    expected = np.asarray(upright.reduce(1 if working_px == 1500 else 4))
    assert frame.size == upright.size
    assert np.abs(frame.image()[..., ::-1].astype(int) - expected).mean() < 3


@pytest.mark.parametrize(
    "options",
    [{"matrix_coefficients": 1, "full_range_flag": 0}, {"matrix_coefficients": 9}, {"chroma": 444}],
)
def test_a_heic_s_colours_and_odd_size(tmp_path, options):
    red = PIL.Image.new("RGB", (29, 101), (200, 30, 60))
    red.save(tmp_path / "a.heic", quality=90, **options)
    assert_shows(tmp_path / "a.heic", red)


def test_a_picture_larger_than_its_heic_states_is_not_decoded(clean, tmp_path):
    stated, small = (b"ispe" + struct.pack(">III", 0, side, side) for side in (512, 64))
    content = encoded(clean.resize((512, 512)), "HEIF")
    (tmp_path / "a.heic").write_bytes(content.replace(stated, small))
    with pytest.raises(EdgefaceError, match="is damaged"):
        read_photo(tmp_path / "a.heic")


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
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_any_damage_gives_a_picture_or_a_message(tmp_path, kind):
    sound = encoded(PIL.Image.radial_gradient("L").resize((64, 48)), kind, exif=tagged(6))

    @settings(max_examples=40)
    @given(
        st.dictionaries(st.integers(0, min(600, len(sound) - 1)), st.integers(0, 255), max_size=3)
    )
    def check(changes):
        (tmp_path / "a").write_bytes(bytes(changes.get(i, byte) for i, byte in enumerate(sound)))
        try:
            assert read_photo(tmp_path / "a").image().shape[2] == 3
        except EdgefaceError as error:
            assert str(error).startswith(str(tmp_path / "a"))

    check()


def test_a_png_with_megabytes_of_an_editor_s_notes_is_read(clean, tmp_path):
    notes = PIL.PngImagePlugin.PngInfo()
    notes.add_text("XML:com.adobe.xmp", "x" * 3_000_000, zip=True)
    clean.save(tmp_path / "edited.png", pnginfo=notes)
    assert_shows(tmp_path / "edited.png", clean)


def test_a_large_file_is_opened_in_its_turn_and_once_freed_memory_is_returned(
    clean, tmp_path, monkeypatch
):
    steps, content = [], photo._content
    libc = SimpleNamespace(malloc_trim=lambda _: steps.append("trimmed"))
    monkeypatch.setattr("edgeface.memory.LIBC", libc)
    monkeypatch.setattr(limits, "LARGE_FILE_BYTES", 100)

    def spied(path):
        steps.append(limits._one_large_photo._is_owned())
        return content(path)

    monkeypatch.setattr(photo, "_content", spied)
    clean.save(tmp_path / "scan.tif")
    assert_shows(tmp_path / "scan.tif", clean)
    assert steps == ["trimmed", True]
