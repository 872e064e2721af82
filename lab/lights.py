"""Lights, cameras and lenses, simulated on a picture. Some need to know where the face is."""

from collections.abc import Callable

import cv2
import numpy as np

from edgeface.media.types import Box, Image

Light = Callable[[Image, Box], Image]


def then(*lights: Light) -> Light:
    def all_of_them(image, face):
        for light in lights:
            image = light(image, face)
        return image

    return all_of_them


def cast(blue, green, red) -> Light:
    return lambda image, _: cv2.multiply(image, (blue, green, red, 0))


def exposure(times) -> Light:
    return cast(times, times, times)


def grey(image, _face=None):
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


def gamma(power) -> Light:
    levels = np.uint8(255 * np.linspace(0, 1, 256) ** power + 0.5)
    return lambda image, _: cv2.LUT(image, levels)


def saturation(times) -> Light:
    return lambda image, _: cv2.addWeighted(image, times, grey(image), 1 - times, 0)


def jpeg(quality) -> Light:
    options = cv2.IMWRITE_JPEG_QUALITY, quality
    return lambda image, _: cv2.imdecode(cv2.imencode(".jpg", image, options)[1], cv2.IMREAD_COLOR)


def noise(levels) -> Light:
    def noisy(image, _face):
        grain = np.random.default_rng(int(image[::9, ::9].sum())).standard_normal
        more = cv2.merge([grain(image.shape[:2], np.float32)] * 3)
        return cv2.addWeighted(image, 1, more, levels, 0, dtype=cv2.CV_8U)

    return noisy


def blur(image, face):
    return cv2.GaussianBlur(image, (0, 0), face.side / 60)


def _from_face(image, face):
    """Each pixel's place across and down, in face sizes."""
    down, across = np.ogrid[: image.shape[0], : image.shape[1]]
    (x, y), zeros = face.centre, np.zeros(image.shape[:2], np.float32)
    return np.float32((across - x) / face.side) + zeros, np.float32((down - y) / face.side) + zeros


def _blend(one, other, share):
    share = np.clip(share, 0, 1)
    return cv2.blendLinear(one, other, share, 1 - share)


def near_and_far(near: Light, far: Light) -> Light:
    """One light for the head, or for most of a print, and another for all that surrounds it."""

    def both(image, face):
        across, down = _from_face(image, face)
        share = 0.5 + 5 * (0.8 - np.hypot(across, down / 1.3))
        return _blend(near(image, face), far(image, face), share)

    return both


def two_lamps(image, face):
    return _blend(WARM(image, face), COOL(image, face), 0.5 + _from_face(image, face)[0] / 3)


def black_where(hidden) -> Light:
    return lambda image, face: image * ~hidden(*_from_face(image, face))[..., None]


def rim(image, _face):
    height, width = image.shape[:2]
    down, across = np.ogrid[:height, :width]
    return image * (np.hypot(across - width / 2, down - height / 2) < 0.55 * height)[..., None]


def darker_outwards(at_the_side, aim=(0.5, 0.5)) -> Light:
    """As from a lamp beside the lens. `at_the_side` is the share of the light that reaches it."""

    def lit(image, _face):
        height, width = image.shape[:2]
        down, across = np.ogrid[:height, :width]
        x, y = aim[0] * width, aim[1] * height
        outwards = np.float32(np.hypot(across - x, down - y) / (width / 2))
        return cv2.multiply(image, cv2.merge([at_the_side**outwards**2] * 3), dtype=cv2.CV_8U)

    return lit


def privacy_mask(image, _face):
    """Over a fifth of the picture."""
    return image * (np.arange(image.shape[1]) < 0.8 * image.shape[1])[:, None]


AS_FILMED, WARM, COOL = then(), cast(0.7, 0.9, 1.05), cast(1.1, 0.95, 0.75)
PINK = then(grey, cast(0.85, 0.95, 1.15))
BLACK_FRAME = black_where(lambda x, y: np.abs(np.maximum(abs(x) / 0.95, abs(y) / 1.15) - 1) < 0.12)

COLOUR: dict[str, Light] = {
    "as filmed": AS_FILMED,
    "warm": WARM,
    "cool": COOL,
    "sodium lamp": cast(0.3, 0.7, 1.1),
    "two lamps": two_lamps,
    "blue wall": near_and_far(AS_FILMED, cast(1, 0.8, 0.5)),
    "red wall": near_and_far(AS_FILMED, cast(0.5, 0.65, 1)),
    "warmer face": near_and_far(cast(0.7, 0.88, 1.12), AS_FILMED),
    "pale": saturation(0.3),
    "vivid": saturation(1.8),
    "gamma 0.6": gamma(0.6),
    "gamma 1.6": gamma(1.6),
    "dim": then(exposure(0.4), noise(2)),
    "bright": exposure(1.4),
    "compressed": jpeg(20),
    "blurred": blur,
    "black rim": rim,
    "privacy mask": privacy_mask,
    "narrow lamp": darker_outwards(0.27),
}
MONOCHROME: dict[str, Light] = {
    "monochrome": grey,
    "pink monochrome": PINK,
    "dim monochrome": then(grey, COLOUR["dim"]),
    "bright monochrome": then(grey, COLOUR["bright"]),
    "compressed monochrome": then(grey, blur, jpeg(25)),
    "monochrome, black rim": then(grey, rim),
    "monochrome, privacy mask": then(grey, privacy_mask),
    "monochrome, wide lamp": then(grey, darker_outwards(0.6)),
    "monochrome, narrow lamp": then(grey, darker_outwards(0.27)),
    "monochrome, lamp aimed aside": then(grey, darker_outwards(0.35, (0.4, 0.6)), noise(3)),
    "monochrome, dark behind": near_and_far(grey, then(grey, exposure(0.35))),
}
LIGHTS = COLOUR | MONOCHROME
