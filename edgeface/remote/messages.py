"""What laptop and door say to each other: one request in, lines of JSON out.

Everything travels on the standard streams, so no name ever meets a remote shell.
"""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from edgeface.history.stored import StoredVisit
from edgeface.model.manifest import MAX_MODEL_BYTES

MARK = b"edgeface: "  # starts each reply, since a login script may print as well
MAX_REQUEST_BYTES = 50_000_000  # the ids of a million visits
MayRemove = Literal["nobody", "some", "everybody"]


class JsonLine(BaseModel):
    model_config = ConfigDict(
        frozen=True, ser_json_bytes="base64", val_json_bytes="base64", protected_namespaces=()
    )


class Request(JsonLine):
    """An install is followed by the model's bytes."""

    action: Literal["install", "rollback", "pull"]
    config: Path | None = None
    model_name: str = ""
    model_bytes: Annotated[int, Field(ge=0, le=MAX_MODEL_BYTES)] = 0
    erase_previous: bool = False
    replace: bool = False
    may_remove: MayRemove = "some"
    wait_s: float = 60.0
    known_visits: frozenset[str] = frozenset()


class Reply(JsonLine):
    """Either one stored visit, or the result, which comes last."""

    visit: StoredVisit | None = None
    jpegs: list[bytes] = []
    ok: bool = True
    text: str = ""
    needs_consent: bool = False  # nothing was done, because of what `text` says
