"""Small pictures of the gallery's files. The browser never gets a file as it was uploaded."""

from contextlib import suppress
from pathlib import Path

import cv2

from edgeface.errors import EdgefaceError
from edgeface.files import write_private
from edgeface.gallery.extract import faces_in_file, is_bystander
from edgeface.household.photos import files_in, folders_in, photo_key
from edgeface.media.types import Box
from edgeface.model.file import model_at
from edgeface.model.pipeline import Pipeline
from edgeface.model.weights import default_pipeline
from edgeface.settings.schema import Settings, load_settings

SIDE_PX = 240
AROUND_FACE = 1.9


def pipeline_to_look(settings: Settings) -> Pipeline:
    model = model_at(settings.model)
    return model.pipeline if model else default_pipeline()


def make_thumbnails(config: Path) -> None:
    settings = load_settings(config)
    folder, pipeline = settings.layout.thumbnails, pipeline_to_look(settings)
    folder.mkdir(mode=0o700, exist_ok=True)
    everybody = [list(files_in(each)) for each in folders_in(settings.layout.gallery).values()]
    # Everybody's first, since the list of people shows those.
    photos = [own[0] for own in everybody if own] + [photo for own in everybody for photo in own]
    wanted = {}
    for photo in photos:
        with suppress(FileNotFoundError):
            wanted[folder / f"{photo_key(photo)}.jpg"] = photo
    for stale in set(folder.iterdir()) - wanted.keys():
        stale.unlink(missing_ok=True)
    for file, original in wanted.items():
        if not file.exists():
            jpeg = _thumbnail(original, pipeline)
            if original.exists():  # it may have been renamed or taken out meanwhile
                write_private(file, jpeg)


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
