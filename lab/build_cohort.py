"""Compute the built-in strangers: python -m lab.build_cohort [KIND...]

Run it after changing edgeface/vision. They are ORL's people 1-25 and, for `dct-lda`, centres of
the faces in ../shared/faces/fairface/cohort (FairFace: Kärkkäinen and Joo 2021, CC BY 4.0).
"""

import sys

import numpy as np

from edgeface.demo.orl import COHORT_PEOPLE, PHOTOS, orl_photo
from edgeface.media.frame import Frame
from edgeface.media.types import Array
from edgeface.model.pipeline import Pipeline
from edgeface.model.recipes import recipe_named
from edgeface.model.weights import pipeline_for
from edgeface.vision.face import Face
from edgeface.vision.features import unit
from lab import build_dct, needs

FILE = needs.ROOT / "edgeface/training/cohort.npz"
KINDS = {  # as training/cohort.py looks them up
    "haar-dct": recipe_named("dct-2008"),
    "yunet-dct": recipe_named("dct-2008", detector="yunet"),
    "yunet-sface": recipe_named("sface"),
    "dct-lda": recipe_named("dct"),
}
CENTRES = 400
FACES_IN_A_CENTRE = 5  # so that no one person's features are in the package


def orl_faces(pipeline: Pipeline) -> tuple[list[Array], list[int]]:
    features, people = [], []
    for person in COHORT_PEOPLE:
        for photo in PHOTOS:
            frame = Frame.of_image(orl_photo(person, photo))
            for face in pipeline.faces_in_photo(frame)[:1]:
                if pipeline.quality(frame, face).weight:
                    features.append(pipeline.features(frame, face))
                    people.append(person)
    return features, people


def fairface_centres(pipeline: Pipeline) -> list[Array]:
    """Each is the mean of a face and those most like it, the tightest groups first."""
    face = Face(build_dct.FACE_BOX, np.zeros((2, 2)))
    frames = map(Frame.of_image, build_dct.cohort_crops())
    vectors = np.array([pipeline.features(f, pipeline.detector.refine(f, face)) for f in frames])
    cosines = vectors @ vectors.T
    free, centres = np.ones(len(vectors), bool), []
    for seed in np.argsort(-np.sort(cosines)[:, -FACES_IN_A_CENTRE]):
        if free[seed] and len(centres) < CENTRES:
            group = np.argsort(-np.where(free, cosines[seed], -np.inf))[:FACES_IN_A_CENTRE]
            free[group] = False
            centres.append(unit(vectors[group].mean(axis=0)))
    return centres


def main(kinds: list[str]) -> None:
    needs.use_weights()
    arrays = dict(np.load(FILE))
    for kind in kinds or KINDS:
        pipeline = pipeline_for(KINDS[kind])
        features, people = orl_faces(pipeline)
        if kind == "dct-lda":
            features += fairface_centres(pipeline)
            people += range(max(people) + 1, max(people) + 1 + CENTRES)
        arrays |= {kind: np.float16(features), f"{kind}-people": np.uint16(people)}
        print(f"{kind}: {len(features)} rows")
    np.savez_compressed(FILE, **arrays)


if __name__ == "__main__":
    main(sys.argv[1:])
