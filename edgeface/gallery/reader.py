"""From a gallery's recordings to the faces in them, for training and evaluation alike."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from edgeface.errors import EdgefaceError
from edgeface.gallery.cache import FeatureCache
from edgeface.gallery.extract import Shot, shots_in
from edgeface.gallery.folders import Gallery, Note, Recording
from edgeface.gallery.parallel import in_parallel
from edgeface.model.pipeline import Pipeline
from edgeface.terminal import printable

Originals = dict[str, Path]  # the first file with each digest; later ones are duplicates


@dataclass(frozen=True, eq=False)
class Take:
    """A recording, or a stretch of one."""

    path: Path
    shots: list[Shot]


class Reader:
    def __init__(
        self,
        gallery: Gallery,
        pipeline: Pipeline,
        on_file: Callable[[], None] = lambda: None,
        thumbnails: bool = False,
    ) -> None:
        self.skipped = list(gallery.skipped)
        self._root, self._pipeline = gallery.root, pipeline
        self._on_file, self._thumbnails = on_file, thumbnails
        self._cache, self._digests = FeatureCache(gallery.root, pipeline), set[str]()

    def takes(self, recordings: list[Recording], originals: Originals, augment: bool) -> list[Take]:
        """One for each recording that could be read. Files that could not are in `skipped`."""
        return self.takes_of_each([(recordings, originals)], augment)[0]

    def takes_of_each(
        self, folders: list[tuple[list[Recording], Originals]], augment: bool
    ) -> list[list[Take]]:
        """The same for several folders, with no core left idle between one and the next."""
        radius_px = self._pipeline.recipe.augment_px if augment else 0
        files = (file for own, _ in folders for recording in own for file in recording.files)
        found: list[list[Take]] = [[] for _ in folders]
        with closing(in_parallel(lambda file: self._read(file, radius_px), files)) as results:
            for takes, (recordings, originals) in zip(found, folders, strict=True):
                for recording in recordings:
                    read = (self._unless_skipped(next(results), originals) for _ in recording.files)
                    if shots := [shot for own in read for shot in own]:
                        takes.append(Take(recording.path, shots))
        return found

    def forget_the_rest(self) -> None:
        """Once the whole gallery is read: erase the features of files that have left it."""
        self._cache.keep_only(self._digests)

    def _read(self, file: Path, radius_px: int) -> list[Shot] | Note:
        try:
            digest = self._cache.digests.of(file)
            self._digests.add(digest)
            if self._thumbnails:  # the cache holds no pictures
                shots = shots_in(self._pipeline, file, radius_px, thumbnails=True)
            else:
                shots = self._cache.shots(file, digest, radius_px)
        except (EdgefaceError, OSError) as error:
            return Note(file, why_unread(file, error))
        return [replace(shot, digest=digest) for shot in shots]

    def _unless_skipped(self, read: list[Shot] | Note, originals: Originals) -> list[Shot]:
        self._on_file()
        if not isinstance(read, Note):
            if (original := originals.setdefault(read[0].digest, read[0].file)) == read[0].file:
                return read
            read = Note(read[0].file, f"a duplicate of {shown(original, self._root)}")
        self.skipped.append(read)
        return []


def why_unread(file: Path, error: EdgefaceError | OSError) -> str:
    if isinstance(error, OSError):
        return f"cannot be read: {error.strerror}"
    return str(error).removeprefix(f"{file} ").rstrip(".")


def shown(path: Path, root: Path) -> str:
    return printable(path.relative_to(root).as_posix())
