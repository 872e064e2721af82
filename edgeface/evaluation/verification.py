"""Verification and recognition by the Lausanne protocol, as in Jonsson et al. 2000."""

from dataclasses import dataclass

import numpy as np

from edgeface.evaluation.enroll import in_gallery_order
from edgeface.evaluation.metrics import NEVER, Rate, Roc, ranks_of_truth, rate
from edgeface.evaluation.splits import Lausanne, Takes
from edgeface.gallery.collect import choose_faces
from edgeface.gallery.samples import Samples
from edgeface.media.types import Array
from edgeface.model.person import Person
from edgeface.model.recipes import Recipe
from edgeface.model.verifiers import Scorer
from edgeface.training.fit import fit_scorer, training_set

RANKS = (1, 2, 10)
IMPOSTOR = -1


@dataclass(frozen=True)
class Verification:
    split: Lausanne
    threshold: float  # tau, at the evaluation set's equal error
    evaluation_eer: float
    test_eer: float
    fa: Rate
    fr: Rate
    rank_errors: dict[int, Rate]  # only ranks below the number of clients

    @property
    def mean_error(self) -> float:
        return (self.fa.value + self.fr.value) / 2


@dataclass(frozen=True, eq=False)
class Claims:
    """A row for each picture. A client claims to be themselves; an impostor, every client."""

    scores: Array  # NEVER for a picture with no usable face, or a client with none to train on
    truths: Array  # a column, or IMPOSTOR
    sources: Array  # numbers a client's recording, or an impostor

    @property
    def genuine(self) -> Array:
        rows = np.flatnonzero(self.truths != IMPOSTOR)
        return self.scores[rows, self.truths[rows]]

    @property
    def impostor(self) -> Array:
        return self.scores[self.truths == IMPOSTOR]

    @property
    def roc(self) -> Roc:
        return Roc.of(self.genuine, self.impostor.ravel())


def verify(recipe: Recipe, split: Lausanne) -> Verification | None:
    """None if too few faces were found to train on, or to set thresholds by."""
    training = in_gallery_order(split.training)
    faces = choose_faces(recipe.embedder, training).samples.members
    untrained = [person for person, own in faces.items() if not own]
    samples = Samples({person: own for person, own in faces.items() if own})
    trained = len(samples.members)
    if trained < 2:
        return None
    scorer = fit_scorer(recipe, training_set(recipe, samples, cohort=[]), list(range(trained)))
    clients = [*samples.members, *untrained]
    evaluation, test = (_claims(scorer, clients, each) for each in (split.evaluation, split.test))

    impostors = evaluation.impostor[evaluation.impostor[:, 0] > NEVER, :trained]
    if len(impostors) < 2:
        return None
    axis = 0 if recipe.thresholds == "client" else None
    for claims in (evaluation, test):
        claims.scores[:, :trained] -= impostors.mean(axis)
        claims.scores[:, :trained] /= np.maximum(impostors.std(axis), 1e-6)

    threshold, own = evaluation.roc.eer_threshold, test.truths != IMPOSTOR
    ranks, recordings = ranks_of_truth(test.scores[own], test.truths[own]), list(test.sources[own])
    return Verification(
        split,
        threshold,
        evaluation.roc.eer,
        test.roc.eer,
        rate(test.impostor.ravel() >= threshold, test.sources[~own].repeat(len(clients)).tolist()),
        rate(test.genuine < threshold, recordings),
        {rank: rate(ranks > rank, recordings) for rank in RANKS if rank < len(clients)},
    )


def _claims(scorer: Scorer, clients: list[Person], takes: Takes) -> Claims:
    columns = {person: column for column, person in enumerate(clients)}
    shots, truths, sources = [], [], []
    for subject, own in takes.items():
        truth = columns.get(subject.person, IMPOSTOR)
        for take in own:
            shots += take.shots
            truths += [truth] * len(take.shots)
            sources += [str(own[0].path if truth == IMPOSTOR else take.path)] * len(take.shots)
    scores = np.full((len(shots), len(clients)), NEVER)
    if found := [row for row, shot in enumerate(shots) if shot.features is not None]:
        scored = scorer.scores(np.array([shots[row].features for row in found]))
        scores[found, : scored.shape[1]] = scored
    return Claims(scores, np.array(truths), np.unique(sources, return_inverse=True)[1])
