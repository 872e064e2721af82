"""Wind, rain and snow, drawn onto a still picture."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from edgeface.media.types import Image
from lab.lights import grey

Layer = Callable[[Image, float], Image]  # a picture, and the time in seconds


def as_it_is(image, _time_s):
    return image


class Weather(NamedTuple):
    behind: Layer = as_it_is  # any visitor
    before: Layer = as_it_is

    def __call__(self, image: Image, time_s: float) -> Image:
        return self.before(self.behind(image, time_s), time_s)


def swaying(drawing, wind: Callable[[float], float]) -> Layer:
    """`drawing(size)` has an alpha channel. `wind` is its sway, as a share of the height."""

    def layer(image, time_s):
        height, width = image.shape[:2]
        down, across = np.indices((12, 16))
        phases = np.random.default_rng(1).uniform(0, 2, (2, 12, 16)) + across / 2 + down / 4
        sway = np.sin(2.9 * time_s + phases) + 0.5 * np.sin(7.3 * time_s + 3 * phases)
        field = np.float32(np.dstack([sway[0], sway[1] / 2]) * wind(time_s) * height)
        places = cv2.resize(field, (width, height)) + _places(width, height)
        moved = cv2.remap(drawing((width, height)), places, None, cv2.INTER_LINEAR)
        share = moved[..., 3].astype(np.float32) / 255
        return cv2.blendLinear(cv2.cvtColor(moved, cv2.COLOR_BGRA2BGR), image, share, 1 - share)

    return layer


def leaves(top: float, right: float, count: int, leaf: float, colour):
    """They fill the picture below `top` and left of `right`. `leaf` is a share of its height."""

    @cache
    def drawing(size):
        random, image = np.random.default_rng(2), np.zeros((*size[::-1], 4), np.uint8)
        for _ in range(count):
            centre = random.uniform((0, top), (right, 1)) * size
            axes = random.uniform(0.5, 1.5) * leaf * size[1] * np.array([1, 0.5])
            shade = np.multiply(colour, random.uniform(0.25, 1.6) * random.normal(1, 0.1, 3))
            cv2.ellipse(image, (centre, axes, random.uniform(0, 180)), (*shade, 255), cv2.FILLED)
        return image

    return drawing


@cache
def flag(size):
    image = np.zeros((*size[::-1], 4), np.uint8)
    for stripe in range(7):
        corners = np.multiply([(0.1, 0.25 + stripe / 20), (0.45, 0.3 + stripe / 20)], size)
        colour = (235, 235, 235, 255) if stripe % 2 else (40, 30, 180, 255)
        cv2.rectangle(image, *corners.astype(int).tolist(), colour, cv2.FILLED)
    return image


def hung_side_by_side(count: int, *colours):
    @cache
    def drawing(size):
        image, edges = np.zeros((*size[::-1], 4), np.uint8), np.linspace(0.1, 0.45, count + 1)
        for number in range(count):
            corners = np.multiply([(edges[number], 0.25), (edges[number + 1], 0.6)], size)
            colour = *colours[number % len(colours)], 255
            cv2.rectangle(image, *corners.astype(int).tolist(), colour, cv2.FILLED)
        return image

    return drawing


def falling(count: int, length: float, thickness_px: int, strength: float) -> Layer:
    """Streaks, in new places in every frame. `length` is a share of the height."""

    def layer(image, time_s):
        random, streaks = np.random.default_rng(round(1000 * time_s)), np.zeros_like(image)
        starts = random.uniform(-0.05, 1, (count, 2)) * image.shape[1::-1]
        ends = starts + random.uniform(0.5, 1.5, (count, 1)) * length * len(image) * (0.2, 1)
        lines = np.stack([starts, ends], axis=1).astype(np.int32)
        cv2.polylines(streaks, lines, False, (255, 255, 255), thickness_px)
        return cv2.addWeighted(image, 1, streaks, strength, 0)

    return layer


def shadows(image, time_s):
    """Of leaves, swaying over the whole picture."""
    height, width = image.shape[:2]
    shift = round(height / 20 * np.sin(2.3 * time_s)), round(width / 20 * np.cos(time_s))
    return cv2.multiply(image, np.roll(_dapples(width, height), shift, axis=(0, 1)), scale=1 / 255)


def at_night(layer: Layer) -> Layer:
    return lambda image, time_s: layer(cv2.multiply(grey(image), (0.6,) * 4), time_s)


@cache
def _places(width, height):
    return np.dstack(np.indices((height, width), np.float32)[::-1])


@cache
def _dapples(width, height):
    spots = np.random.default_rng(0).choice(np.array([170, 255], np.uint8), (18, 24))
    return cv2.resize(cv2.merge([spots] * 3), (width, height), interpolation=cv2.INTER_CUBIC)


HEDGE = swaying(leaves(0.25, 0.5, 6000, 0.03, (50, 115, 65)), lambda _: 0.012)
AUTUMN_TREE = swaying(
    leaves(0, 0.6, 500, 0.06, (60, 110, 160)),  # the colours of skin, with the wall showing through
    lambda time_s: 0.03 * max(0, np.sin(time_s / 3) * np.sin(time_s / 7 + 1)),
)
BARE_HEDGE = swaying(leaves(0.25, 0.5, 6000, 0.03, (80, 95, 120)), lambda _: 0.012)
BANNER = swaying(hung_side_by_side(6, (40, 210, 230), (160, 60, 20)), lambda _: 0.03)
TOWELS = swaying(hung_side_by_side(8, (60, 70, 100), (150, 160, 200)), lambda _: 0.02)
RAIN = falling(150, 0.05, 1, 0.3)
WEATHERS = {
    "hedge and rain": Weather(HEDGE, RAIN),
    "hedge and rain at night": Weather(HEDGE, at_night(RAIN)),
    "tree in gusts": Weather(AUTUMN_TREE),
    "downpour": Weather(before=falling(600, 0.08, 2, 0.25)),
    "snow at night": Weather(before=at_night(falling(60, 0.01, 5, 0.6))),
    "flag": Weather(swaying(flag, lambda _: 0.025)),
    "shadows of leaves": Weather(before=shadows),
    "blue and yellow banner": Weather(BANNER),
    "brown hedge and rain": Weather(BARE_HEDGE, RAIN),
    "towels the colour of skin": Weather(TOWELS),
}
