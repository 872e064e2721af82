"""Albums of group photos, put together from sets of single faces, with who is where."""

import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from random import Random

import cv2
import numpy as np

from edgeface.media.types import Box

CELL_PX = 200
FIRST_FAMILY = 300  # earlier ones are kept back


@dataclass(frozen=True)
class Photo:
    name: str
    faces: tuple[tuple[str, Path], ...]  # each person, and the file that shows their face

    @property
    def people(self) -> list[str]:
        return [person for person, _ in self.faces]

    @property
    def columns(self) -> int:
        return min(len(self.faces), max(3, math.ceil(len(self.faces) ** 0.5)))

    def write(self, folder: Path) -> Path:
        """Faces stand in rows, in sizes that say nothing of who they are."""
        random, rows = Random(self.name), math.ceil(len(self.faces) / self.columns)
        image = np.full((rows * CELL_PX, self.columns * CELL_PX, 3), 110, np.uint8)
        for number, (_, file) in enumerate(self.faces):
            face, side = cv2.imread(str(file)), random.randint(75, 150)
            if face.shape[0] == 250:  # LFW's have a wide margin, with other people in it
                face, side = face[45:205, 45:205], side + 40
            top, left = (n * CELL_PX + (CELL_PX - side) // 2 for n in divmod(number, self.columns))
            image[top : top + side, left : left + side] = cv2.resize(
                face, (side, side), interpolation=cv2.INTER_AREA
            )
        folder.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(path := folder / f"{self.name}.jpg"), image)
        return path

    def person_at(self, box: Box) -> str | None:
        """None for a face at the rim of somebody's cell, which has no label."""
        column, row = (int(each // CELL_PX) for each in box.centre)
        central = box.contains((column + 0.5) * CELL_PX, (row + 0.5) * CELL_PX)
        number = row * self.columns + column
        return self.people[number] if central and number < len(self.faces) else None


def families(folder: Path, tuning: bool) -> dict[str, list[Photo]]:
    """Families in the Wild: even numbers are for tuning. A file's name tells its photo."""
    albums = {}
    for family in sorted(folder.glob("F[0-9]*")):
        number = int(family.name[1:])
        if number >= FIRST_FAMILY and (number % 2 == 0) == tuning:
            photos = defaultdict(dict)
            for file in sorted(family.glob("MID*/*.jpg")):
                photos[file.name.partition("_")[0]][file.parent.name] = file
            albums[family.name] = [Photo(name, tuple(of.items())) for name, of in photos.items()]
    return albums


def unrelated(regulars: list[Path], singles: list[Path], seed: int = 0) -> list[Photo]:
    """LFW's people, one to four in a photo. Each of `singles` is a passer-by."""
    random = Random(seed)
    faces = [(person.name, file) for person in regulars for file in sorted(person.iterdir())]
    faces += [(file.stem, file) for file in singles]
    random.shuffle(faces)
    photos: list[Photo] = []
    while faces:
        together, size = {}, random.randint(1, 4)
        while faces and len(together) < size and faces[-1][0] not in together:
            together.update([faces.pop()])
        photos.append(Photo(f"{len(photos):04}", tuple(together.items())))
    return photos
