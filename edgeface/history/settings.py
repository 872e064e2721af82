"""The `visits` section of the settings."""

from pathlib import Path

from pydantic import Field

from edgeface.section import Section

MAX_MEGABYTES = 10_000


class VisitSettings(Section):
    enabled: bool = Field(
        default=False, description="Keep face crops of each visit on the device, to train on."
    )
    crops: int = Field(default=5, ge=1, le=20, description="The most crops kept of one visit.")
    max_age_days: float = Field(
        default=14.0, gt=0, le=3650, description="Older visits are deleted."
    )
    max_megabytes: float = Field(
        default=100.0, gt=0, le=MAX_MEGABYTES, description="Beyond this, the oldest are deleted."
    )
    folder: Path | None = Field(
        default=None, description="Where they are kept. Unset, `visits` beside the model."
    )

    @property
    def limits(self) -> tuple[float, float]:
        return self.max_age_days, self.max_megabytes
