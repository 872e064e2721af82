"""The `web` section of the settings. Only the page uses it."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from edgeface.section import Section, require, require_url


class PageSettings(Section):
    urls: tuple[str, ...] = Field(
        default=(),
        description="Addresses of the page besides this machine's own names, such as a reverse"
        " proxy's: `['https://home.example/door']`. A request for any other host is refused."
        " Home Assistant links to the first.",
    )
    cert_file: Path | None = Field(
        default=None, description="A certificate for HTTPS, in place of the page's own."
    )
    key_file: Path | None = Field(
        default=None, description="Its unencrypted key, unless `cert_file` holds that too."
    )
    strictness: Literal["loose", "normal", "strict"] | None = Field(
        default=None,
        description="`loose`, `normal` or `strict`, for a model that begins at the door. The page"
        " also gives it to the model in use.",
    )
    liveness: bool | None = Field(
        default=None,
        description="Whether that model refuses photos and screens. Unset, it does if it has the"
        " weights.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        for url in self.urls:
            require_url(url, "urls", ("https", "http"))
        require(self.cert_file or not self.key_file, "key_file", "needs a cert_file")
        return self
