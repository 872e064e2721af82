"""How often a restless scene is searched, and whether somebody who steps into it is found later.

The finder watches two empty minutes. From 20 s on, a copy of it is shown a newcomer every few
seconds, in front of whatever moves. Its rival searches at every look.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from edgeface.door.door import WHOLE_PICTURE
from edgeface.door.finder import FaceFinder
from edgeface.media.frame import Frame
from edgeface.media.types import Image
from edgeface.media.video import read_video
from edgeface.vision.tiles import search_whole
from lab import door_clip, needs
from lab.tables import table
from lab.visits import pipeline, pointing
from lab.weather import WEATHERS, Weather

LOOK_S, LOOKS, SETTLED_LOOKS = 1 / 3, 360, 60
NEWCOMER_EVERY, STAY_LOOKS = 7, 6  # the first is out of step with the finder's own searches
FACES_PX = (32, 48, 80)
STANDING_S = (9, 32, 52, 75, 98, 125)  # in the sample video, one person stands at each
BODY_PX = 200
Cutout = tuple[Image, np.ndarray]  # a picture, and how much of each pixel is shown


class Counting:
    def __init__(self) -> None:
        self.searches = 0

    def search(self, *_):
        self.searches += 1
        return []


@cache
def head(person: int, face_px: int) -> Cutout:
    """With no body and nothing around it, which is the least that a newcomer can show."""
    frame = Frame.of_image(pointing(person, 2)[0])
    box = pipeline().faces_in_photo(frame)[0].box
    photo = frame.crop(box.square(1.6), face_px / box.side)
    oval = (0.8 * face_px, 0.75 * face_px), (face_px, 1.4 * face_px), 0
    return photo, cv2.ellipse(np.zeros(photo.shape[:2], np.float32), oval, 1, cv2.FILLED)


@cache
def body(number: int) -> Cutout:
    """Somebody who faces away, cut out of a sample video of Intel's IoT DevKit (CC BY 4.0)."""
    video = cv2.VideoCapture(str(needs.shared() / "video/one-by-one-person-detection.mp4"))
    empty = video.read()[1]
    video.set(cv2.CAP_PROP_POS_MSEC, 1000 * STANDING_S[number % len(STANDING_S)])
    photo = video.read()[1]
    differs = np.uint8(cv2.absdiff(photo, empty).max(axis=2) > 40)
    outline = max(cv2.findContours(differs, cv2.RETR_EXTERNAL, 1)[0], key=cv2.contourArea)
    shown = cv2.drawContours(np.zeros(differs.shape, np.float32), [outline], 0, 1, cv2.FILLED)
    x, y, width, height = cv2.boundingRect(outline)
    size = round(width * BODY_PX / height), BODY_PX
    return tuple(cv2.resize(each[y : y + height, x : x + width], size) for each in (photo, shown))


def filmed(weather: Weather, look: int, cutout: Cutout | None = None, x=0, y=0) -> Frame:
    image = weather.behind(door_clip.room(), look * LOOK_S).copy()
    if cutout:
        photo, shown = cutout
        part = image[y : y + len(photo), x : x + photo.shape[1]]
        part[:] = cv2.blendLinear(photo, part, shown, 1 - shown)
    image = door_clip.film(weather.before(image, look * LOOK_S), 5 * look, seed=0)
    return Frame.of_jpeg(cv2.imencode(".jpg", image)[1], image.shape[1::-1], look * LOOK_S)


def first_look(finds: Callable[[Frame], list], frames: Iterator[Frame], x: int, y: int) -> int:
    """STAY_LOOKS if the face at that place is never found."""
    found = (any(face.box.contains(x, y) for face in finds(frame)) for frame in frames)
    return next((look for look, is_found in enumerate(found) if is_found), STAY_LOOKS)


def newcomer(weather: Weather, finder: FaceFinder, look: int) -> Counter:
    detector, random = pipeline().detector, np.random.default_rng(look)
    face_px, (x, y) = FACES_PX[look % len(FACES_PX)], random.integers((70, 130), (180, 220))
    cutout, ours = head(look % 15 + 1, face_px), deepcopy(finder)
    frame_at = cache(lambda later: filmed(weather, look + later, cutout, x + 2 * later, y))
    rival, own = (
        first_look(finds, map(frame_at, range(STAY_LOOKS)), x + 0.8 * face_px, y + 0.8 * face_px)
        for finds in (
            lambda frame: search_whole(frame, detector, frame.box),
            lambda frame: ours.faces(frame, detector, []),
        )
    )
    ours, frame = deepcopy(finder), filmed(weather, look, body(look), x, y)
    ours.faces(frame, Counting(), [])
    noticed = ours.moved_s == frame.time_s and ours.moved_part.contains(x + 30, y + BODY_PX / 2)
    counts = Counter(faces=rival < STAY_LOOKS, bodies=1, noticed=noticed)
    return counts + Counter({f"late {face_px}": own > rival, "lost": own == STAY_LOOKS > rival})


def row(name: str, weather: Weather) -> tuple:
    finder, detector, counts = FaceFinder(WHOLE_PICTURE), Counting(), Counter()
    for look in range(LOOKS):
        if look >= SETTLED_LOOKS and look % NEWCOMER_EVERY == 0:
            counts += newcomer(weather, finder, look)
        finder.faces(filmed(weather, look), detector, [])
        counts["moved"] += finder.moved_s == look * LOOK_S
    return (
        *(name, f"{detector.searches / LOOKS:.0%}", f"{counts['moved'] / LOOKS:.0%}"),
        *(counts["faces"], *(counts[f"late {px}"] for px in FACES_PX), counts["lost"]),
        f"{counts['noticed']} of {counts['bodies']}",
    )


def recorded(path: Path) -> Weather:
    """A picture for each look, played forth and back."""
    images = [cv2.resize(frame.image(), door_clip.SIZE) for frame in read_video(path)]
    images += images[-2:0:-1]
    return Weather(lambda _, time_s: images[round(time_s / LOOK_S) % len(images)])


def main() -> None:
    parser = argparse.ArgumentParser("python -m lab.checks.weather", description=__doc__)
    parser.add_argument("videos", nargs="*", type=Path, metavar="VIDEO", help="a scene of your own")
    parser.add_argument("--only", nargs="*", choices=WEATHERS, default=list(WEATHERS))
    options = parser.parse_args()
    cv2.setNumThreads(1)
    scenes = {name: WEATHERS[name] for name in options.only}
    scenes |= {path.name: recorded(path) for path in options.videos}
    header = "Scene", "Looks searched", "Looks unusual", "Faces"
    header += *(f"Later, at {px} px" for px in FACES_PX), "Lost", "Backs noticed at once"
    print(table(header, [row(*each) for each in scenes.items()]))


if __name__ == "__main__":
    main()
