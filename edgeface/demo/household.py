"""Who lives in the demo's house and who calls, in ORL's own order: nobody is picked."""

from itertools import chain
from pathlib import Path

import cv2

from edgeface.demo.clip import VISIT_S, Visit
from edgeface.demo.orl import FREE_PEOPLE, PHOTOS, orl_photo

MEMBERS = {person: f"Person {person}" for person in FREE_PEOPLE[:4]}
STRANGERS = FREE_PEOPLE[4:8]
GALLERY_PHOTOS, DOOR_PHOTOS = PHOTOS[:6], PHOTOS[6:]
PAUSE_S = 3.0  # long enough for one visit to end before the next

VISITS = [
    Visit(person, MEMBERS.get(person), DOOR_PHOTOS, PAUSE_S + index * (VISIT_S + PAUSE_S))
    for index, person in enumerate(chain(*zip(MEMBERS, STRANGERS, strict=True)))
]
CLIP_S = VISITS[-1].end_s + PAUSE_S


def write_gallery(gallery: Path) -> None:
    for person, name in MEMBERS.items():
        (gallery / name).mkdir(parents=True, exist_ok=True)
        for photo in GALLERY_PHOTOS:
            content = cv2.imencode(".png", orl_photo(person, photo))[1]
            (gallery / name / f"{photo}.png").write_bytes(content.tobytes())
