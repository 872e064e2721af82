"""Edits, syncs, rollbacks, restores and kills in any order, against a plain dictionary."""

import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from edgeface.backup.create import board_parts, save_backup
from edgeface.backup.plan import plan_restore
from edgeface.backup.restore import restore
from edgeface.backup.verify import open_backup
from edgeface.control.board import household_of
from edgeface.household.edits import EVERY_DOUBT, Add, Install, Merge, Remove, Rename, RollBack, Who
from edgeface.model.file import model_at
from tests.household.home import Home, killed_after, laptop

STEMS = ("Adaline", "Benedict", "Cordelia", "Desmond")  # each face's names begin with its own
FACES = st.integers(0, 3)
KILLS = st.none() | st.integers(0, 30)
LAPTOPS = [
    {0: "Adaline", 1: "Benedict"},
    {0: "Adaline-B", 1: "Benedict", 2: "Cordelia"},
    {1: "Benedict-B", 2: "Cordelia"},
]


class Known(NamedTuple):
    name: str
    added_here: bool = False
    named_here: bool = False


class Household(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.home = Home(self.folder)
        self.known, self.previous, self.saved = {}, None, None
        self.removed, self.saved_removed = set(), set()
        self.visits, self.saved_visits = {}, {}  # whose face each stored visit of a member shows
        self.with_photos = set()
        self.sync(LAPTOPS[0], None)

    def teardown(self):
        shutil.rmtree(self.folder)

    def happens(self, kill, *edits):
        """Whether the change was made. If the process died, the model decides that."""
        before = model_at(self.home.layout.model)
        with killed_after(10**6 if kill is None else kill) as died:
            self.home.change(*edits, agreed=EVERY_DOUBT)
        household_of(self.home.config).settled()
        self.model_changed = not before or self.home.model.id != before.id
        return self.model_changed or not died

    def take_over(self, coming, back=()):
        known = {}
        for face, theirs in coming.items():
            ours = self.known.get(face)
            if ours and (ours.added_here or ours.named_here) and ours.name != theirs.name:
                known[face] = theirs._replace(name=ours.name, named_here=True)
            elif ours or face not in self.removed or face in back:
                known[face] = theirs
        kept = {face: each for face, each in self.known.items() if each.added_here}
        if self.model_changed and self.known:
            self.previous = self.known
        elif self.model_changed and self.home.layout.previous.exists():
            self.previous = {}
        self.known = kept | known

    @rule(people=st.sampled_from(LAPTOPS), kill=KILLS)
    def sync(self, people, kill):
        content = laptop(**{name: face for face, name in people.items()})
        if self.happens(kill, Install(content=content, origin="sent")):
            self.take_over({face: Known(name) for face, name in people.items()})
            self.removed -= self.known.keys()

    @precondition(lambda self: self.previous is not None)
    @rule(kill=KILLS)
    def roll_back(self, kill):
        if self.happens(kill, RollBack()):
            self.take_over(self.previous)

    @rule(face=FACES, kill=KILLS)
    def add(self, face, kill):
        if face not in self.known and face != 3:
            return  # the laptop's people have photos that tell them, whatever they are called
        name = self.known[face].name if face in self.known else STEMS[face]
        if self.happens(kill, Add(who=Who(name=name), files=self.home.photos(face))):
            self.known = {face: Known(name, added_here=True)} | self.known
            self.with_photos.add(face)

    @rule(face=FACES, suffix=st.sampled_from(["", "-B", "-C"]), kill=KILLS)
    def rename(self, face, suffix, kill):
        old, name = self.known.get(face), STEMS[face] + suffix
        if (
            old
            and old.name != name
            and self.happens(kill, Rename(who=Who(name=old.name), name=name))
        ):
            self.known = self.known | {face: old._replace(name=name, named_here=True)}

    @rule(face=FACES)
    def add_a_double_and_merge_it(self, face):
        if ours := self.known.get(face):
            double = Who(name=f"{STEMS[face]}-again")
            self.happens(None, Add(who=double, files=self.home.photos(face, [8])))
            self.happens(None, Merge(who=double, into=Who(name=ours.name)))
            self.known = self.known | {face: ours._replace(named_here=True)}
            self.with_photos.add(face)

    @rule(face=FACES, kill=KILLS)
    def remove(self, face, kill):
        if face in self.known and self.happens(kill, Remove(who=Who(name=self.known[face].name))):
            self.known = {each: known for each, known in self.known.items() if each != face}
            if self.previous:
                self.previous = {each: was for each, was in self.previous.items() if each != face}
            self.visits = {key: each for key, each in self.visits.items() if each != face}
            self.removed.add(face)
            assert STEMS[face].lower().encode() not in self.home.stored().lower()

    @rule(face=FACES)
    def come_to_the_door(self, face):
        if face in self.known:
            self.visits[self.home.visit(face)] = face

    @rule()
    def back_up(self):
        save_backup(self.folder / "door.zip", board_parts(self.home.config))
        self.saved, self.saved_visits = self.known, dict(self.visits)
        self.saved_removed = set(self.removed)

    @precondition(lambda self: self.saved is not None)
    @rule(bring_back=st.booleans(), kill=KILLS)
    def restore(self, bring_back, kill):
        before = self.home.model.id
        with open_backup(self.folder / "door.zip") as backup:
            plan = plan_restore(backup, self.home.config)
            asked = {face for face in self.saved if face in self.removed and face not in self.known}
            assert {each.name for each in plan.removed_here} == {self.saved[f].name for f in asked}
            wanted = [person.id for person in plan.removed_here if bring_back]
            with killed_after(10**6 if kill is None else kill) as died:
                restore(plan, wanted)
            if died:  # its owner runs it again
                restore(plan_restore(backup, self.home.config), wanted)
        self.model_changed = self.home.model.id != before
        self.take_over(self.saved, asked if bring_back else ())
        if died:
            self.previous = None  # one of two, and not worth telling which
        gone = self.removed = (self.removed | self.saved_removed) - self.known.keys()
        self.visits |= {key: face for key, face in self.saved_visits.items() if face not in gone}

    @invariant()
    def the_model_knows_exactly_these_faces(self):
        assert self.home.names() == sorted(each.name for each in self.known.values())
        for face in range(len(STEMS)):
            assert self.home.sees(face) == (self.known[face].name if face in self.known else None)

    @invariant()
    def the_gallery_has_each_photo_that_the_model_learnt_here_under_its_person(self):
        model = self.home.model
        for person, examples in zip(model.people, model.examples, strict=False):
            for photo in filter(None, (each.origin.photo for each in examples)):
                assert (self.home.layout.gallery / person.name / photo).is_file()
        for face in self.removed - self.known.keys():
            assert not [name for name in self.home.folders() if name.startswith(STEMS[face])]

    @invariant()
    def each_visit_has_its_person_s_name(self):
        stored = {visit.id: visit.name for visit in self.home.history.visits(limit=None)}
        assert stored.keys() == self.visits.keys()
        for key, face in self.visits.items():
            name = self.known[face].name if face in self.known else stored[key]
            assert stored[key] == name and name.startswith(STEMS[face])

    @invariant()
    def no_draft_is_left(self):
        assert [path.name for path in self.home.state.glob(".*")] == []


def run(examples, steps):
    phases, checks = [Phase.generate], list(HealthCheck)
    wanted = settings(
        max_examples=examples,
        stateful_step_count=steps,
        phases=phases,
        suppress_health_check=checks,
    )
    run_state_machine_as_test(Household, settings=wanted)


def test_model_gallery_and_history_agree_with_a_plain_dictionary(shared):
    run(examples=8, steps=16)


@pytest.mark.slow
def test_the_same_at_length(shared):
    run(examples=150, steps=30)
