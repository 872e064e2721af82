"""The plain data of the vision stage."""

from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray[Any, Any]
Image = Array  # 8 bits: grey, or colour in OpenCV's order of blue, green, red


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def side(self) -> float:
        """The side of a square with the same area."""
        return (self.width * self.height) ** 0.5

    def square(self, scale: float) -> "Box":
        """A square around the same centre, `scale` times as large."""
        (x, y), side = self.centre, self.side * scale
        return Box(x - side / 2, y - side / 2, side, side)

    def contains(self, x: float, y: float) -> bool:
        return self.x <= x <= self.x + self.width and self.y <= y <= self.y + self.height

    def scaled(self, factor: float) -> "Box":
        """Its place in the same picture at another size."""
        return Box(*(factor * each for each in self))

    def grown(self, margin: float) -> "Box":
        x, y, width, height = self
        return Box(x - margin, y - margin, width + 2 * margin, height + 2 * margin)
