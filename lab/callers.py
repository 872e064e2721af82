"""Scenes for the person detector: the six real people who face away, and drawn weather."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from edgeface.door.door import Door
from edgeface.door.events import Event
from edgeface.media.frame import Frame
from edgeface.media.types import Image
from edgeface.model.model import Model
from edgeface.model.pipeline import Pipeline
from lab import needs
from lab.visits import FPS, household, pointing

STAYS_S = [(6, 20), (22, 46), (50, 70), (74, 88), (92, 120), (123, 137)]
STANDING_S = (11, 27, 55, 79, 97, 127)
SIZE = WIDTH, HEIGHT = 768, 432
Weather = Callable[[Image, float], Image]  # of a picture and its time


def with_bodies(model: Model) -> Model:
    recipe = replace(model.recipe, bodies=True)
    return replace(model, pipeline=Pipeline(recipe, model.pipeline.networks))


@cache
def model() -> Model:
    return with_bodies(household(ada=pointing(1, 1)))


def room(from_s: float = 0, to_s: float = 139) -> Iterator[Image]:
    video = cv2.VideoCapture(str(needs.shared() / "video/one-by-one-person-detection.mp4"))
    video.set(cv2.CAP_PROP_POS_FRAMES, round(10 * from_s))
    for _ in range(round((to_s - from_s) * FPS)):
        yield video.read()[1]
        video.grab()


@cache
def empty_room() -> Image:
    return next(room())


@cache
def cut_out(person: int) -> tuple[Image, np.ndarray]:
    image = next(room(STANDING_S[person]))
    return image, outline(image)


def outline(image: Image) -> np.ndarray:
    differs = (cv2.absdiff(image, empty_room()).max(axis=2) > 35).astype(np.uint8)
    differs = cv2.morphologyEx(differs, cv2.MORPH_OPEN, np.ones((5, 5)))
    return cv2.morphologyEx(differs, cv2.MORPH_CLOSE, np.ones((21, 21)))


def placed(scene: Image, person: int, right_px: float = 0, scale: float = 1) -> Image:
    matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 0, scale)
    matrix[0, 2] += right_px
    image, mask = (cv2.warpAffine(each, matrix, SIZE) for each in cut_out(person))
    return cv2.copyTo(image, mask, scene.copy())


def passing(person: int, seconds: float) -> Iterator[Image]:
    """From one edge to the other."""
    for right_px in np.linspace(-560, 420, round(seconds * FPS)):
        yield placed(empty_room(), person, right_px)


@cache
def _leaves() -> Image:
    random, image = np.random.default_rng(5), np.full((HEIGHT, WIDTH, 3), (20, 45, 25), np.uint8)
    for x, y, shade, angle in random.uniform(0, (WIDTH, HEIGHT, 1, 180), (9000, 4)):
        colour = 25 + 50 * shade, 60 + 130 * shade, 30 + 80 * shade
        cv2.ellipse(image, ((x, y), (20, 9), angle), colour, -1)
    return image


def hedge(time_s: float) -> Image:
    across, down = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in SIZE))
    gust = 5 + 4 * np.sin(time_s / 3)
    sway = gust * np.sin(2.3 * time_s + across / 90 + down / 70) * (1 - down / HEIGHT)
    return cv2.remap(_leaves(), across + sway.astype(np.float32), down, cv2.INTER_LINEAR)


def wind(image: Image, time_s: float) -> Image:
    return np.hstack([hedge(time_s)[:, :280], image[:, 280:]])


def rain(image: Image, time_s: float) -> Image:
    random, drops = np.random.default_rng(round(time_s * 100)), image.copy()
    for x, y, length in random.integers(0, (WIDTH, HEIGHT, 70), (150, 3)).tolist():
        cv2.line(drops, (x, y), (x + length // 6, y + length), (240, 240, 240), 1 + length // 50)
    return cv2.addWeighted(image, 0.5, drops, 0.5, 0)


def headlights(image: Image, time_s: float) -> Image:
    """A beam sweeps the dark porch every 10 s, through the bars of a gate."""
    across = np.arange(WIDTH, dtype=np.float32)
    beam = np.exp(-np.square((across - WIDTH * (time_s % 10 / 3 - 0.5)) / 150))
    light = 0.2 + beam * (1 - 0.4 * ((across + 40 * time_s) // 60 % 2))
    return cv2.convertScaleAbs(image * light[:, None])


def grey_noise(image: Image, time_s: float) -> Image:
    noise = np.random.default_rng(round(time_s * 100)).standard_normal(image.shape[:2], np.float32)
    return cv2.convertScaleAbs(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) * 0.6 + 8 * noise)


def calm(image: Image, _: float) -> Image:
    return image


def events_of(
    images: Iterable[Image], weather: Weather = calm, door: Door | None = None, closes: bool = True
) -> list[Event]:
    door, events = door or Door(model()), []
    for number, image in enumerate(images):
        time_s = number / FPS

        def draw(_: int, image: Image = image, time_s: float = time_s) -> Image:
            return Frame.of_image(weather(image, time_s)).image()

        events += door.step(Frame(draw, image.shape[1::-1], time_s))
    return events + door.close() if closes else events
