"""Keeping the visits with their people as models come and go. A model never deletes a visit."""

import itertools
import logging
import sqlite3

import numpy as np

from edgeface.history.session import Session
from edgeface.model.matching import Likeness, likenesses, successors
from edgeface.model.model import Model
from edgeface.model.person import Person, former

log = logging.getLogger(__name__)


def follow(session: Session, model: Model) -> None:
    """Give the visits their people's present names, and remember the people for the next model."""
    before, ids = list(_remembered(session.db).values()), {person.id for person in model.people}
    moves = []
    for old, new in zip(before, successors(before, model), strict=True):
        person = old.person
        if person.id in ids and not (new and new.id == person.id):  # somebody else has the name
            taken = ids | _remembered(session.db).keys()
            person = _rename(session, person, former(person, taken))
            _stop_watching(session.db, person)
        moves += [(person, new)] if new and new != person else []
    for person, new in moves:
        _rename(session, person, new)
    _remember(session.db, model)
    _claim_learnt_visits(session, model)
    forget_absent(session, model)


def find(db: sqlite3.Connection, model: Model, person: Person) -> set[str]:
    """The ids under which this member of `model` has visits, which may be an older name's."""
    known = list(_remembered(db).values())
    ids = {old.person.id: new for old, new in zip(known, successors(known, model), strict=True)}
    return {key for key, new in ({person.id: person} | ids).items() if new == person}


def forget_absent(session: Session, model: Model) -> None:
    """A former member's features go with their last visit."""
    known = {each for (each,) in session.db.execute("SELECT id FROM members")}
    for person in known - {each.id for each in model.people}:
        if not session.names("person = ? LIMIT 1", person):
            session.forget_member(person)


def _rename(session: Session, old: Person, new: Person) -> Person:
    """No member has the new id, unless they are merged, so this can be cut off and done again."""
    if count := session.amend(session.names("person = ?", old.id), person=new.id, name=new.name):
        log.info("Stored visits of %s now belong to %s: %d.", old.id, new.id, count)
    query = "UPDATE OR REPLACE members SET id = ?, name = ? WHERE id = ?"
    session.db.execute(query, [new.id, new.name, old.id])
    return new


def _stop_watching(db: sqlite3.Connection, person: Person) -> None:
    """For a changing face."""
    db.execute("DELETE FROM baselines WHERE person = ?", [person.id])
    query = "UPDATE members SET since = (SELECT coalesce(max(number), 0) FROM visits) WHERE id = ?"
    db.execute(query, [person.id])


def _remember(db: sqlite3.Connection, model: Model) -> None:
    last = db.execute("SELECT coalesce(max(number), 0) FROM visits").fetchone()[0]
    before = _remembered(db)
    for new in likenesses(model):
        old, person = before.get(new.person.id), new.person
        comparable = old and old.examples.shape == new.examples.shape
        if not (old and comparable and np.allclose(old.examples, new.examples, atol=1e-3)):
            db.execute("DELETE FROM members WHERE id = ?", [person.id])  # with their baselines
            examples = len(new.examples), new.examples.tobytes()
            row = person.id, person.name, new.kind, *examples, last if old else 0, person.key
            db.execute("INSERT INTO members VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        elif old.person.key != person.key:
            db.execute("UPDATE members SET key = ? WHERE id = ?", [person.key, person.id])


def _claim_learnt_visits(session: Session, model: Model) -> None:
    """The owner said whose they are by filing them. What was corrected at the door stands."""
    owners = itertools.chain(model.people, itertools.repeat(None))
    for examples, person in zip(model.examples, owners, strict=False):
        for visit in {each.origin.visit for each in examples} - {""}:
            condition = "id = ? AND person IS NOT ? AND NOT instr(record, '\"corrected\":true')"
            names = session.names(condition, visit, person and person.id)
            session.label(names, person, score=None)


def _remembered(db: sqlite3.Connection) -> dict[str, Likeness]:
    rows = db.execute("SELECT id, name, key, kind, example_count, examples FROM members")
    return {
        id: Likeness(
            Person(id, name, key), kind, np.frombuffer(data, np.float32).reshape(count, -1)
        )
        for id, name, key, kind, count, data in rows
    }
