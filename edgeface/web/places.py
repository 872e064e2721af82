"""Where the page keeps things: all beside the door's model."""

from dataclasses import dataclass
from pathlib import Path

from edgeface.backup.layout import gallery_beside
from edgeface.settings.schema import Settings


@dataclass(frozen=True)
class Places:
    model: Path
    gallery: Path
    own: Path

    @classmethod
    def of(cls, settings: Settings) -> "Places":
        return cls(settings.model, gallery_beside(settings), settings.model.parent / "web")

    @property
    def previous_model(self) -> Path:
        return self.model.with_name(f"{self.model.name}.previous")

    @property
    def plan(self) -> Path:
        return self.own / "training.json"

    @property
    def review(self) -> Path:
        return self.own / "review.json"

    @property
    def thumbnails(self) -> Path:
        return self.own / "thumbnails"

    @property
    def scratch(self) -> Path:
        """Uploaded archives, and what can still be undone. It is emptied at each start."""
        return self.own / "scratch"
