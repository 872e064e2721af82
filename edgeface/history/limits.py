"""Each door's limits, so that doors can share a folder. No rebuilt index may forget them."""

import json
from collections.abc import Mapping
from pathlib import Path

from pydantic import PositiveFloat, TypeAdapter, ValidationError

from edgeface.files import write_private

FILE_NAME = "limits.json"
Limits = tuple[PositiveFloat, PositiveFloat]  # days, megabytes


def read_limits(folder: Path) -> dict[str, Limits]:
    """By device."""
    try:
        return TypeAdapter(dict[str, Limits]).validate_json((folder / FILE_NAME).read_bytes())
    except (FileNotFoundError, ValidationError):
        return {}


def write_limits(folder: Path, limits: Mapping[str, Limits]) -> None:
    write_private(folder / FILE_NAME, json.dumps(limits).encode())
