"""Small pictures of the gallery's files. The browser never gets a file as it was uploaded."""

from pathlib import Path

import cv2

from edgeface.errors import EdgefaceError
from edgeface.files import write_private
from edgeface.gallery.extract import faces_in_file, is_bystander
from edgeface.media.types import Box
from edgeface.model.pipeline import Pipeline
from edgeface.settings.schema import load_settings
from edgeface.web.album import Album
from edgeface.web.places import Places
from edgeface.web.tasks.models import pipeline_to_look

SIDE_PX = 240
AROUND_FACE = 1.9


def make_thumbnails(config: Path) -> None:
    settings = load_settings(config)
    places, pipeline = Places.of(settings), pipeline_to_look(settings)
    places.thumbnails.mkdir(mode=0o700, exist_ok=True)
    albums = [folder.photos() for folder in Album(places.gallery).folders().values()]
    # Everybody's first, since the list of people shows those.
    photos = [own[0] for own in albums if own] + [photo for own in albums for photo in own]
    wanted = {places.thumbnails / f"{photo.key}.jpg": photo.path for photo in photos}
    for stale in set(places.thumbnails.iterdir()) - wanted.keys():
        stale.unlink(missing_ok=True)
    for file, original in wanted.items():
        if not file.exists():
            write_private(file, _thumbnail(original, pipeline))


def _thumbnail(path: Path, pipeline: Pipeline) -> bytes:
    """The face if there is just one, and else the whole picture. Empty if there is no picture."""
    try:
        frame, faces = next(faces_in_file(pipeline, path))
    except (EdgefaceError, OSError):
        return b""
    area = frame.box
    if faces and all(is_bystander(each.box, faces[0].box, area) for each in faces[1:]):
        side = min(faces[0].box.side * AROUND_FACE, *frame.size)
        x, y = (
            min(max(centre - side / 2, 0), length - side)
            for centre, length in zip(faces[0].box.centre, frame.size, strict=True)
        )
        area = Box(x, y, side, side)
    scale = min(1.0, SIDE_PX / max(area.width, area.height))
    return cv2.imencode(".jpg", frame.crop(area, scale))[1].tobytes()
