"""What a model was learnt from, which it keeps so that an edit needs nobody else's photos."""

from dataclasses import dataclass

from edgeface.media.types import Array
from edgeface.model.manifest import Origin


@dataclass(frozen=True, eq=False)
class Example:
    """The faces of one person in one photo or video."""

    origin: Origin
    vectors: Array  # a row for each of the origin's weights


Examples = tuple[Example, ...]
