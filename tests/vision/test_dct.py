import numpy as np
import pytest
from scipy.fft import dctn

from edgeface.demo.orl import orl_photo
from edgeface.media.frame import Frame
from edgeface.vision.classic.dct import block_dct
from edgeface.vision.register import register_by_eyes


def test_features_agree_with_scipy():
    face = orl_photo(30, 1, margin_px=0)[30:94, 14:78, 0]
    zig_zag = sorted(np.ndindex(8, 8), key=lambda at: (sum(at), at[0] if sum(at) % 2 else at[1]))
    expected = []
    for row, column in np.ndindex(8, 8):
        block = face[8 * row : 8 * row + 8, 8 * column : 8 * column + 8]
        kept = np.array([dctn(block.astype(float), norm="ortho")[at] for at in zig_zag[1:6]])
        expected += list(kept / np.linalg.norm(kept))
    assert block_dct(face) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("grey", [0, 77, 255])
def test_a_flat_block_stays_zero(grey):
    assert not block_dct(np.full((64, 64), grey, np.uint8)).any()


@pytest.mark.parametrize("eyes", [[(150, 200), (250, 170)], [(100, 100), (400, 180)]])
def test_registration_puts_the_eyes_where_the_paper_does(eyes):
    rows, columns = np.mgrid[:600, :600]
    radius = np.linalg.norm(np.subtract(*eyes)) / 10
    spots = sum(np.hypot(columns - x, rows - y) < radius for x, y in eyes)
    registered = register_by_eyes(Frame.of_image(spots.astype(np.uint8) * 255), np.array(eyes))
    for start, x in ((0, 29), (32, 99)):
        centre = np.argwhere(registered[:, start : start + 32] > 128).mean(axis=0)
        assert centre == pytest.approx([45 * 64 / 150, x / 2 - start], abs=0.75)
