"""All the settings. Validation and the reference page come from these classes."""

import os
import re
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError, model_validator

from edgeface.errors import EdgefaceError
from edgeface.history.settings import VisitSettings
from edgeface.household.layout import Layout
from edgeface.section import first_problem
from edgeface.settings.file import read_settings
from edgeface.settings.mqtt import PublisherSettings
from edgeface.settings.page import PageSettings
from edgeface.sources import check_substream
from edgeface.sources.settings import CameraSettings, check_source

SERVICE_CONFIG = Path("/etc/edgeface/config.yaml")
SERVICE_MODEL = Path("/var/lib/edgeface/model.edgeface")


class Settings(PublisherSettings):
    model: Path = Field(
        default=SERVICE_MODEL, description="The model file. A replacement is picked up by itself."
    )
    source: str = Field(
        default="0",
        repr=False,
        description="A USB camera's number or path, `picamera`, an RTSP or HTTP URL, a video file"
        " or a folder of frames. In the Home Assistant app, also `homeassistant:camera.NAME`.",
    )
    reset_s: float = Field(
        default=2.0,
        ge=0.2,
        le=60,
        description="A visit ends when the face has been absent for this long.",
    )
    camera: CameraSettings = Field(default_factory=CameraSettings)
    visits: VisitSettings = Field(default_factory=VisitSettings)
    web: PageSettings = Field(default_factory=PageSettings)

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        check_source(self.source)
        check_substream(self.source, self.camera.substream)
        return self

    @property
    def page_url(self) -> str | None:
        """Without any login, since the broker retains it."""
        return re.sub("://[^/]*@", "://", self.web.urls[0], count=1) if self.web.urls else None

    @property
    def visits_folder(self) -> Path:
        return self.visits.folder or self.model.parent / "visits"

    @property
    def layout(self) -> Layout:
        """The household's files, as far as this one door knows of them."""
        return Layout(self.model.absolute(), (self.visits_folder.absolute(),), (self.device,))

    @property
    def pause_file(self) -> Path:
        """The unit may write only its state folder, wherever the model is."""
        folder = os.environ.get("STATE_DIRECTORY") or self.model.parent
        return Path(folder, f"pause-{self.device}.json")


def load_settings(
    config: Path | None = None,
    *,
    model: Path | None = None,
    source: str | None = None,
    mqtt: str | None = None,
    device: str | None = None,
) -> Settings:
    """The defaults, overridden by the file, overridden by the command's flags."""
    settings = Settings() if config is None else read_settings(config, Settings)
    flags: dict[str, Any] = {"model": model, "source": source, "device": device}
    if source not in (None, settings.source):  # the file's substream is another camera's
        flags["camera"] = dict(settings.camera) | {"substream": None}
    if mqtt is not None:
        flags["mqtt"] = dict(settings.mqtt) | {"url": mqtt}
    try:
        return settings.model_copy(
            update={k: flag for k, flag in flags.items() if flag is not None}
        )
    except ValidationError as errors:
        key, problem = first_problem(errors)
        raise EdgefaceError(f"--{key.replace('.', ': the ')} {problem}.") from None
