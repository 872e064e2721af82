"""The picture for aiming the camera: the zone, a grid to read zones from, and the faces."""

from pathlib import Path

import cv2
import PIL.Image
from PIL.PngImagePlugin import PngInfo

from edgeface.doctor.view import Sight
from edgeface.errors import EdgefaceError
from edgeface.files import check_own, hand_to_sudo_user, replacing
from edgeface.media.types import Box, Image

SUFFIXES = (".jpg", ".jpeg", ".png")
MARK = b"An aiming picture, made by edgeface doctor"
WIDTH_PX = 960
WHITE, BLACK = (255, 255, 255), (0, 0, 0)
GREEN, ORANGE, BLUE = (90, 230, 90), (0, 165, 255), (255, 200, 80)
FONT = cv2.FONT_HERSHEY_SIMPLEX
Colour = tuple[int, int, int]


def check_picture_path(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES or not path.parent.is_dir():
        raise EdgefaceError("--picture needs a .jpg or .png name, in a folder that exists.")
    check_own(path, "an aiming picture of edgeface's", lambda head: MARK in head)


def save_picture(view: Sight, path: Path) -> None:
    picture = PIL.Image.fromarray(cv2.cvtColor(annotated(view), cv2.COLOR_BGR2RGB))
    with replacing(path) as file:
        if path.suffix.lower() == ".png":
            notes = PngInfo()
            notes.add_text("Comment", MARK.decode())
            picture.save(file, "PNG", pnginfo=notes)
        else:
            picture.save(file, "JPEG", quality=95, comment=MARK)
    hand_to_sudo_user(path)


def annotated(view: Sight) -> Image:
    scale = WIDTH_PX / view.image.shape[1]
    image = cv2.resize(view.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    _draw_grid(image)

    def mark(box: Box, text: str, colour: Colour) -> None:
        x, y, width, height = (round(value * scale) for value in box)
        cv2.rectangle(image, (x, y, width, height), colour, 2)
        _label(image, text, x, y + height + 2, colour)

    mark(view.zone, "zone", BLUE)
    for face in view.outside:
        mark(face.box, "outside the zone", WHITE)
    for face, quality in view.inside:
        verdict = "good" if quality.good else quality.problem
        text = f"{verdict}: eyes {quality.eye_distance_px:.0f} px apart"
        mark(face.box, text, GREEN if quality.good else ORANGE)
    return image


def _draw_grid(image: Image) -> None:
    height, width = image.shape[:2]
    for tenth in range(1, 10):
        x, y = width * tenth // 10, height * tenth // 10
        image[:, x] = image[:, x] // 2 + 127
        image[y] = image[y] // 2 + 127
        _label(image, f"0.{tenth}", x - 16, 0, WHITE)
        _label(image, f"0.{tenth}", 0, y - 10, WHITE)


def _label(image: Image, text: str, x: int, y: int, colour: Colour) -> None:
    (width, height), _ = cv2.getTextSize(text, FONT, 0.5, 1)
    width, height = width + 8, height + 10
    x, y = max(0, min(x, image.shape[1] - width)), max(0, min(y, image.shape[0] - height))
    cv2.rectangle(image, (x, y, width, height), BLACK, cv2.FILLED)
    cv2.putText(image, text, (x + 4, y + height - 6), FONT, 0.5, colour, 1, cv2.LINE_AA)
