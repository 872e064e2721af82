"""A door without pixels: faces are vectors, and the real model and door judge them."""

from dataclasses import replace

import numpy as np

from edgeface.door.body import Body
from edgeface.door.door import Door
from edgeface.door.view import scored
from edgeface.gallery.samples import Sample, Samples
from edgeface.media.frame import Frame
from edgeface.media.types import Box
from edgeface.model.crowd import sunglasses
from edgeface.model.person import Person
from edgeface.model.pipeline import Pipeline
from edgeface.model.recipes import recipe_named
from edgeface.training.train import fit_model
from edgeface.vision.face import Face
from edgeface.vision.features import unit
from edgeface.vision.liveness import Liveness
from edgeface.vision.quality import ALTERED, COVERED, Quality

AXES = np.eye(128, dtype=np.float32)
AXES[sunglasses(AXES) > sunglasses(-AXES)] *= -1  # nobody here wears any
FACES = dict(zip(("ada", "ben", "cy", "visitor", "courier"), AXES, strict=False))
MEMBERS = ("ada", "ben", "cy")
BACK = object()  # somebody who shows no face


def like(who, cosine, axis=100):
    """A face with this cosine to `who`, and none to anybody else."""
    return cosine * FACES[who] + (1 - cosine**2) ** 0.5 * AXES[axis]


def model_of(members=MEMBERS, strangers=(), strictness="normal", faces=FACES, **parts):
    samples = Samples(
        {Person(name, name.title()): [Sample(faces[name][None])] for name in members},
        [[Sample(face[None])] for face in strangers],
    )
    return fit_model(Pipeline(recipe_named("sface", **parts)), samples, strictness)[0]


class Stage:
    """An observer for whom a face is a vector that stands at some pixel."""

    def __init__(self):
        self.vectors, self.weight, self.views = {}, 1.0, 0
        self.backs, self.known = set(), {}
        self.covered = False
        self.tries = self.liveness_checks = 0
        self.liveness = Liveness(1.0, 1.0, monochrome=False)

    def use(self, model):
        self._model = model

    def faces(self, frame, tracks):
        return [Face(Box(x, 100, 80, 80), np.zeros((5, 2))) for x in self.vectors]

    def bodies(self, frame, faces, urgent):
        self.known = {x: body for x, body in self.known.items() if not body.has_face}
        places = {x: Box(x - 40, 90, 160, 380) for x in self.backs | self.vectors.keys()}
        for x, box in places.items():
            self.known.setdefault(x, Body(box, frame.time_s)).move(box, frame.time_s)
        self.known = {x: body for x, body in self.known.items() if frame.time_s - body.seen_s < 2}
        return list(self.known.values())

    def lose_sight(self):
        self.known = {}

    def looks_changed(self, frame, track):
        before, track.glimpse = track.glimpse, self.vectors[track.face.box.x]
        return before is not None and bool(before @ track.glimpse < 0.7)

    def inspect(self, frame, face):
        self.tries += 1
        if self.covered:
            return face, Quality(ALTERED, COVERED, altered=True, seems_covered=True)
        return face, Quality(self.weight, None if self.weight >= 0.6 else "too dark")

    def view(self, frame, face, quality):
        self.views += 1
        vector = self.vectors[face.box.x]
        view = scored(self._model, frame.time_s, quality, vector, vector)
        checked = view.verdict.member is not None and self._model.recipe.liveness
        self.liveness_checks += checked
        return replace(view, liveness=self.liveness) if checked else view

    def unmask(self, holder, claimant):
        return False

    def portrait(self, frame, face):
        return np.full((1, 1, 3), face.box.x // 10, np.uint8)


class Simulation:
    def __init__(self, model=None, fps=4.0, **options):
        self.stage = Stage()
        self.door = Door(model or model_of(), observer=self.stage, **options)
        self.events, self.now_s, self.fps = [], 0.0, fps

    def show(self, seconds, weight=1.0, **placed):
        """`placed` maps x100 (and so on) to a name or vector: who stands at that pixel."""
        for _ in range(max(1, round(seconds * self.fps))):
            self.look({int(x[1:]): who for x, who in placed.items()}, weight)
        return self

    def look(self, placed, weight=1.0):
        self.stage.weight = weight
        self.stage.backs = {x for x, who in placed.items() if who is BACK}
        placed = {x: who for x, who in placed.items() if who is not BACK}
        self.stage.vectors = {
            x: FACES[who] if isinstance(who, str) else unit(who) for x, who in placed.items()
        }
        self.events += self.door.step(Frame(None, (640, 480), self.now_s))
        self.now_s += 1 / self.fps

    def story(self):
        """Let everybody leave. Returns each visit's decisions, in order of arrival."""
        self.show(3)
        visits = {}
        for event in sorted(self.events, key=lambda event: event.visit):
            words = visits.setdefault(event.visit, [])
            if event.event_type not in ("left", "waiting") or event.outcome == "unsure":
                words.append(event.person.id if event.person else event.outcome or event.event_type)
        return [" then ".join(words) for words in visits.values()]
