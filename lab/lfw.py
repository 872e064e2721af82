"""Households drawn from the LFW people that no threshold was tuned on."""

import shutil
from collections import Counter
from functools import cache
from unittest import mock

import numpy as np

from edgeface.gallery.folders import scan_gallery
from edgeface.media.photo import read_photo
from edgeface.model.identify import identify
from edgeface.model.pipeline import Pipeline
from edgeface.model.recipes import recipe_named
from edgeface.model.weights import pipeline_for
from edgeface.training.train import train
from lab import needs


def regulars(tuning=False):
    """Folders of ten photos. Thresholds were tuned on every third, and figures use the others."""
    everybody = sorted((needs.shared() / "faces/lfw/regulars").iterdir())
    return [person for index, person in enumerate(everybody) if (index % 3 == 0) == tuning]


def singles(tuning=False):
    """One photo each. Thresholds were tuned on every second."""
    return sorted((needs.shared() / "faces/lfw/singles").iterdir())[0 if tuning else 1 :: 2]


class Remembering(Pipeline):
    """The real pipeline, run once for each picture however many households meet it."""

    memory = {}  # noqa: RUF012

    def _once(self, key, work, *arguments):
        if key not in self.memory:
            self.memory[key] = work(*arguments)
        return self.memory[key]

    def faces_in_photo(self, frame):
        return self._once(hash(frame.image(4).tobytes()), super().faces_in_photo, frame)

    def quality(self, frame, face):
        return self._once(("quality", face.box), super().quality, frame, face)

    def features(self, frame, face):
        return self._once(("features", face.box), super().features, frame, face)


class Benchmark:
    def __init__(self, max_regulars=None, max_singles=None):
        self.regulars, self.singles = regulars()[:max_regulars], singles()[:max_singles]
        with mock.patch.dict("os.environ", EDGEFACE_WEIGHTS=str(needs.shared() / "weights")):
            self.pipeline = Remembering(**vars(pipeline_for(recipe_named("sface"))))
        self.mistakes = Counter()
        self._read = cache(read_photo)

    def household(self, folder, members, photos, seed, strictness="normal"):
        """Counts for one household. LFW's label is for the face at a photo's centre."""
        rng, others = np.random.default_rng(seed), {}
        for person in rng.permutation(self.regulars)[:members]:
            files = rng.permutation(sorted(person.iterdir()))
            (folder / person.name).mkdir()
            for file in files[:photos]:
                shutil.copyfile(file, folder / person.name / file.name)
            others[person.name] = files[photos:]
        model = train(scan_gallery(folder), self.pipeline, strictness).model
        counts = Counter()
        for name, files in others.items():
            for file in files:
                faces = identify(model, self._read(file))
                central = next((face for face in faces if face.box.contains(125, 125)), None)
                said = central and central.person and central.person.name
                counts["members"] += 1
                counts["named"] += said == name
                counts["misnamed"] += said not in (name, None)
                counts["rejected"] += bool(central) and central.outcome == "stranger"
        for file in self.singles:
            counts["strangers"] += 1
            named = [face for face in identify(model, self._read(file)) if face.person]
            counts["strangers named"] += any(face.box.contains(125, 125) for face in named)
            counts["any face named"] += bool(named)
            self.mistakes.update(f"{file.name} as {face.person.name}" for face in named)
        return counts
