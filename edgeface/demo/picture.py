"""One picture of the demo: who was enrolled, and a card for each visit."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from edgeface.demo.clip import VISIT_S, door_view
from edgeface.demo.household import GALLERY_PHOTOS, MEMBERS
from edgeface.demo.orl import orl_photo
from edgeface.demo.results import Mark, Result, summary
from edgeface.media.types import Image

# Lengths are in inches, from the top left.
MARGIN, GAP, CARD, BANNER = 0.5, 0.25, 2.8, 0.72
COLUMNS = 4
STRIP, VIEW = CARD * 112 / (92 * len(GALLERY_PHOTOS)), CARD * 3 / 4
ROW = 0.32 + VIEW + BANNER + GAP
GALLERY_TOP, VISITS_TOP = 1.9, 3.5
INK, FAINT = "#1c2430", "#5f6b7a"
MARKS: dict[Mark, tuple[str, str]] = {
    "right": ("✓", "#1b7f4b"),
    "no answer": ("?", "#9a6a00"),
    "wrong": ("✗", "#b3261e"),
    "wrong name": ("✗", "#b3261e"),
}
CREDIT = "Faces: the ORL database, Olivetti Research Laboratory. The porch and the walk are drawn."


def draw_visits(results: Sequence[Result], recipe: str, path: Path) -> None:
    rows = -(-len(results) // COLUMNS)
    width, height = _left(COLUMNS) - GAP + MARGIN, VISITS_TOP + rows * ROW + 0.45
    figure = Figure(figsize=(width, height), dpi=120)
    page = figure.add_axes((0, 0, 1, 1))

    def write(x: float, y: float, text: str, size: int, colour: str, bold: bool = False) -> None:
        page.text(x, y, text, size=size, color=colour, weight="bold" if bold else "normal")

    def show(x: float, y: float, image: Image, high: float) -> None:
        page.imshow(image, extent=(x, x + CARD, y + high, y))

    write(MARGIN, 0.72, "Who is at the door?", 24, INK, bold=True)
    write(MARGIN, 1.1, f"{summary(results)} Recipe: {recipe}.", 13, FAINT)
    write(MARGIN, GALLERY_TOP - 0.17, "Enrolled at the door with these photos", 13, INK, bold=True)
    for column, (person, name) in enumerate(MEMBERS.items()):
        strip = np.hstack([orl_photo(person, photo, margin_px=0) for photo in GALLERY_PHOTOS])
        show(_left(column), GALLERY_TOP, strip, STRIP)
        write(_left(column), GALLERY_TOP + STRIP + 0.22, name, 11, FAINT)

    heading = "Then they came, and so did strangers. Under each: what arrived over MQTT"
    write(MARGIN, VISITS_TOP - 0.12, heading, 13, INK, bold=True)
    for index, result in enumerate(results):
        x, y = _left(index // rows), VISITS_TOP + index % rows * ROW + 0.32
        visit, (symbol, colour) = result.visit, MARKS[result.mark]
        moment_s = min(result.answered_s or visit.start_s + VISIT_S / 2, visit.end_s - 0.1)
        write(x, y - 0.1, f"At {visit.start_s:.0f} s: {result.came}", 11, FAINT)
        show(x, y, door_view([visit], moment_s)[60:390, 100:540], VIEW)
        page.add_patch(Rectangle((x, y + VIEW), CARD, BANNER, color=colour, linewidth=0))
        size = 14 if len(result.said) < 16 else 10
        write(x + 0.14, y + VIEW + 0.33, f"{symbol} {result.said}", size, "white", bold=True)
        write(x + 0.14, y + VIEW + 0.57, result.detail, 8 if len(result.detail) > 30 else 10, "w")

    write(MARGIN, height - 0.3, CREDIT, 9, FAINT)
    page.set(xlim=(0, width), ylim=(height, 0))
    page.set_axis_off()
    figure.savefig(path)


def _left(column: int) -> float:
    return MARGIN + column * (CARD + GAP)
