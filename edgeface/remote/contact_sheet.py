"""One page that shows the pulled visits. HTML, so that it can never be trained on as a photo."""

import os
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from edgeface.files import DRAFT, check_own, write_private
from edgeface.history.stored import RECORD, StoredVisit, crop_files, read_visit
from edgeface.pages import render

FILE_NAME = "contact-sheet.html"
MARK = b"<p>To correct the next model, move a visit's folder"


class Figure(NamedTuple):
    visit: StoredVisit
    folder: Path  # from the sheet, like the links
    links: list[str]


def check_contact_sheet(folder: Path) -> None:
    check_own(folder / FILE_NAME, "a contact sheet of edgeface's", lambda head: MARK in head)


def write_contact_sheet(folder: Path) -> Path:
    """It links to the crops and holds none, so deleting a visit's folder deletes its faces."""
    check_contact_sheet(folder)
    figures = []
    for path, inner, files in os.walk(folder):
        inner[:] = [name for name in inner if not name.startswith(DRAFT)]
        if RECORD in files and (visit := read_visit(place := Path(path))):
            within = place.relative_to(folder)
            links = [quote(os.fsencode(f"{within}/{crop.name}")) for crop in crop_files(place)]
            figures.append(Figure(visit, within, links))
    figures.sort(key=lambda each: (each.visit.name or "", -each.visit.time.timestamp()))
    by_outcome, groups = defaultdict(list), defaultdict(list)
    for figure in figures:
        visitor, parent = figure.visit.visitor, figure.folder.parent
        if visitor and parent.name.endswith(visitor):
            groups[parent].append(figure)
        else:
            by_outcome[figure.visit.outcome].append(figure)
    page = render("edgeface.remote", FILE_NAME, by_outcome=by_outcome, groups=groups)
    write_private(folder / FILE_NAME, page)
    return folder / FILE_NAME
