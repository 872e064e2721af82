"""Returning strangers: each is the mean of their latest stored visits."""

import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from edgeface.history.stored import Visitor
from edgeface.media.types import Array
from edgeface.model.crowd import crowding
from edgeface.vision.embedders import EMBEDDERS
from edgeface.vision.features import unit

VISITS_IN_MEAN = 20
MAX_COMPARED = 2000  # the latest visitors: each more costs time, and is a chance of a false match
USUAL_VISITORS = 100
Row = tuple[str, int, float, float]


@dataclass(frozen=True, eq=False)
class Visitors:
    """Those whom a stranger may turn out to be. Immutable, so the loop can ask without waiting."""

    rows: Sequence[Row] = ()
    means: Array | None = None

    @classmethod
    def latest(cls, db: sqlite3.Connection) -> "Visitors":
        query = "SELECT * FROM visitors WHERE features IS NOT NULL ORDER BY last_s DESC LIMIT ?"
        rows = db.execute(query, [MAX_COMPARED]).fetchall()
        rows = [row for row in rows if len(row[-1]) == len(rows[0][-1])]
        means = np.frombuffer(b"".join(row[-1] for row in rows), np.float32)
        return cls([row[:-1] for row in rows], means.reshape(len(rows), -1)) if rows else cls()

    def match(self, features: Array, apart_from: Collection[str] = ()) -> Visitor | None:
        if self.means is None or self.means.shape[1:] != features.shape:
            return None
        # The mean is left short, which makes this the mean cosine to the visitor's visits.
        # A large group then attracts look-alikes no more than a single visit does.
        cosines = self.means @ features
        best = int(cosines.argmax())
        if self.rows[best][0] in apart_from or not _is_same(
            features, self.means[best], len(self.rows)
        ):
            return None
        return Visitor.of_row(*self.rows[best])


def _is_same(features: Array, mean: Array, visitors: int) -> bool:
    """As with a name, the match must stand out from the faces that are most like these two."""
    scale = EMBEDDERS["sface"].scale  # whose crowd it is
    assert scale
    crowded = float(crowding(unit(np.stack([features, mean]))).mean())
    needed = max(scale.same_stranger, crowded + scale.stranger_over_crowd)
    extra = scale.per_tenfold_visitors * np.log10(max(1, visitors / USUAL_VISITORS))
    return bool(features @ mean >= needed + extra)


def packed(features: Array) -> bytes:
    return features.astype("<f2").tobytes()


def summarise(db: sqlite3.Connection, visitor: str) -> None:
    """Always from the visits that are left, so that nothing of a deleted one lingers."""
    query = "SELECT count(*), min(seen_s), max(time_s) FROM visits WHERE visitor = ?"
    visits, first_s, last_s = db.execute(query, [visitor]).fetchone()
    if not visits:
        db.execute("DELETE FROM visitors WHERE id = ?", [visitor])
        return
    latest = db.execute(
        "SELECT features FROM visits WHERE visitor = ? AND features IS NOT NULL"
        " ORDER BY time_s DESC LIMIT ?",
        [visitor, VISITS_IN_MEAN],
    ).fetchall()
    size = len(latest[0][0]) if latest else 0
    rows = [np.frombuffer(data, "<f2", size // 2) for (data,) in latest if len(data) == size]
    mean = unit(np.array(rows, np.float32)).mean(axis=0).tobytes() if rows else None
    row = visitor, visits, first_s, last_s, mean
    db.execute("REPLACE INTO visitors VALUES (?, ?, ?, ?, ?)", row)
