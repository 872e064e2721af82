"""One person in two folders. An SVM would tell the folders apart by their light or their day."""

from dataclasses import replace

import numpy as np

from edgeface.model.recipes import Recipe
from edgeface.training.fit import TrainingSet, fit_scorer

SHARED_FACES = 0.25  # of a folder; a few misfiled photos do not make two people one


def join_same_people(recipe: Recipe, data: TrainingSet) -> TrainingSet:
    """Folders that show one face get the same verifier, so neither name can ever be ahead."""
    bar, cohort = recipe.embedder.svm_floor.same_person, data.identities >= data.locals
    if bar is None or recipe.verifier != "poly-svm" or data.members < 2 or not cohort.any():
        return data
    from scipy.sparse.csgraph import connected_components  # slow to load, and `sface` has no SVM

    in_folders = data.identities < data.members
    faces, folders = data.originals[in_folders], data.identities[in_folders]
    shares = []
    for member in range(data.members):
        # Against the cohort alone, so that it has not learnt to turn any other folder away.
        scorer = fit_scorer(recipe, data.rows(cohort | (data.identities == member)), [member])
        shares.append(np.bincount(folders, scorer.scores(faces)[:, 0] >= bar))
    _, groups = connected_components(np.array(shares) >= SHARED_FACES * np.bincount(folders))
    first_of_group = np.unique(groups, return_index=True)[1][groups]
    return replace(data, persons=np.concatenate([first_of_group, data.persons[data.members :]]))
