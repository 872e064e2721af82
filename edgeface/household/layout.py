"""Where a household's files lie: all beside its model, but for the visits."""

import glob
import os
from dataclasses import dataclass
from pathlib import Path

ROLES = ("outgoing", "removals", "before", "moving", "steps", "incoming")  # cleared in this order


@dataclass(frozen=True)
class Layout:
    model: Path
    visits: tuple[Path, ...] = ()  # the folders of the doors that run this model
    devices: tuple[str, ...] = ()  # and their names
    neighbours: tuple["Layout", ...] = ()  # of the board's other models

    @property
    def folder(self) -> Path:
        return self.model.parent

    @property
    def previous(self) -> Path:
        """The model from before the last sync."""
        return self.model.with_name(f"{self.model.name}.previous")

    @property
    def removals(self) -> Path:
        return self.model.with_name(f"{self.model.name}.removed")

    @property
    def gallery(self) -> Path:
        return self.folder / "gallery"

    @property
    def stage(self) -> Path:
        """For photos on their way. The gallery may be on another disk, and several models' own."""
        return self.gallery / self.draft("stage").name

    @property
    def older_galleries(self) -> list[Path]:
        """Those that a restore of version 0.2 set aside."""
        gallery = self.gallery.resolve()
        return sorted(gallery.parent.glob(f"{glob.escape(gallery.name)}.before-*/"))

    @property
    def page(self) -> Path:
        return self.folder / "web"

    @property
    def older_page_state(self) -> list[Path]:
        """What the page of version 0.2 has left to be taken over."""
        files = self.page / "training.json", self.page / "review.json"
        return [file for file in files if file.exists()]

    @property
    def thumbnails(self) -> Path:
        return self.page / "thumbnails"

    @property
    def undo(self) -> Path:
        return self.page / "undo"

    @property
    def uploads(self) -> Path:
        """What the page holds while it waits for an answer."""
        return self.page / "scratch"

    @property
    def has_drafts(self) -> bool:
        """Of a change that is under way, or was cut off. See journal.py."""
        return any(os.path.lexists(self.draft(role)) for role in ROLES)

    def draft(self, role: str) -> Path:
        return self.model.with_name(f".{self.model.name}.{role}")
