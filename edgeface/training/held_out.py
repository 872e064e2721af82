"""Thresholds for the fitted verifiers, from faces that they were fitted without."""

import numpy as np

from edgeface.media.types import Array
from edgeface.model.decision import Calibration
from edgeface.model.recipes import Recipe, Strictness
from edgeface.training.fit import FOLDS, TrainingSet, fit_scorer
from edgeface.vision.quality import GOOD

DEVIATIONS = {"loose": 3.0, "normal": 4.0, "strict": 5.0}  # above the mean of held-out impostors
MIN_LOCAL_IMPOSTORS = 3
MAX_SVM_ACCEPT = 0.85  # the member's own training faces score about 1
# Where `stranger` begins, on a scale from the impostors' mean, 0, to a name, 1.
HIGHEST_STRANGER = 0.25  # members fall this low when the light or the pose is new
BELOW_OWN_FACES = 0.1  # and it keeps this far below the member's own low faces
LOW_QUANTILE = 0.25  # the door judges by the mean of many views, which hardly ever falls this low


def calibrate_held_out(recipe: Recipe, data: TrainingSet, strictness: Strictness) -> Calibration:
    scores = held_out_scores(recipe, data)
    local = data.identities < data.locals
    if recipe.thresholds == "global":
        scores, local = scores.reshape(-1, 1), np.repeat(local, data.members)
    figures = [_spread(column, local, DEVIATIONS[strictness]) for column in scores.T]
    mean, deviation = np.broadcast_to(figures, (data.members, 2)).T
    accept = mean + DEVIATIONS[strictness] * deviation
    if recipe.verifier.endswith("svm"):
        floor = recipe.embedder.svm_floor
        lone = data.locals <= MIN_LOCAL_IMPOSTORS
        accept = np.clip(accept, floor.accept[strictness] + lone * floor.lone_extra, MAX_SVM_ACCEPT)
    reject = _stranger_below(np.nanmean(scores, axis=0), accept, _low_own_scores(recipe, data))
    return Calibration(mean, deviation, accept, np.minimum(reject, accept))


def _spread(scores: Array, local: Array, deviations: float) -> tuple[float, float]:
    """Impostors from the owner's own camera score far above the cohort: the higher group counts."""
    impostors = ~np.isnan(scores)
    groups = [scores[impostors]]
    if np.count_nonzero(impostors & local) >= MIN_LOCAL_IMPOSTORS:
        groups.append(scores[impostors & local])
    spreads = [(group.mean(), max(group.std(), 1e-6)) for group in groups]
    return max(spreads, key=lambda pair: pair[0] + deviations * pair[1])


def _stranger_below(impostors: Array, accept: Array, low_own: Array) -> Array:
    """A member who could not be tested is taken to fall as low as HIGHEST_STRANGER."""
    span = accept - impostors
    highest = impostors + HIGHEST_STRANGER * span
    low = np.where(np.isnan(low_own), highest, low_own)
    return np.minimum(highest, low - BELOW_OWN_FACES * span)


def _low_own_scores(recipe: Recipe, data: TrainingSet) -> Array:
    """How low each member's good faces fall without their recording. NaN with only one."""
    folds = data.recording_folds()
    scores = np.full(len(folds), np.nan)
    for fold in np.unique(folds[folds >= 0]):
        rows = np.flatnonzero(folds == fold)
        people, columns = np.unique(data.identities[rows], return_inverse=True)
        scorer = fit_scorer(recipe, data.rows(folds != fold), people.tolist())
        scores[rows] = scorer.scores(data.originals[rows])[range(len(rows)), columns]
    tested = (folds >= 0) & (data.weights >= GOOD)  # no other view makes anybody a stranger
    owns = (scores[tested & (data.identities == member)] for member in range(data.members))
    return np.array([np.quantile(own, LOW_QUANTILE) if len(own) else np.nan for own in owns])


def held_out_scores(recipe: Recipe, data: TrainingSet) -> Array:
    """Each row's scores from verifiers that never met its person. NaN in a member's own column."""
    scores = np.full((len(data.vectors), data.members), np.nan)
    persons = data.persons[data.identities]
    folds, members_folds = persons % FOLDS, data.persons[: data.members] % FOLDS
    for fold in np.unique(folds):
        # A member cannot be held out of their own verifier, so theirs is fitted in a second round.
        for in_fold in (False, True):
            people = np.flatnonzero((members_folds == fold) == in_fold).tolist()
            held_out = (folds == fold) & ~np.isin(persons, data.persons[people])
            if people and held_out.any():
                scorer = fit_scorer(recipe, data.rows(~held_out), people)
                scores[np.ix_(held_out, people)] = scorer.scores(data.originals[held_out])
    return scores
