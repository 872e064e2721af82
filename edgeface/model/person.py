"""Who a model knows."""

from dataclasses import dataclass

STRANGERS_FOLDER = "strangers"


@dataclass(frozen=True)
class Person:
    id: str  # ASCII, unique in the model, and safe in a topic or a file name
    name: str  # as the owner wrote it
