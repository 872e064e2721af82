"""Fit the weights that tell a bare face from a covered one, with no help from colour.

The faces are FairFace's cohort part (Kärkkäinen and Joo 2021, CC BY 4.0). The masks are drawn, so
every real one is left for measuring.
"""

from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from edgeface.media.photo import read_photo
from edgeface.model.recipes import recipe_named
from edgeface.model.weights import pipeline_for
from edgeface.vision import cover
from lab import needs
from lab.embedded import FACES, SETS

FILE = Path(cover.__file__).with_name("bare_face.npy")
SIZE = (cover.FACE_PX, cover.FACE_PX)
DOWN, ACROSS = np.indices(SIZE, np.float32) - np.float32([0, cover.FACE_PX / 2])[:, None, None]
COPIES = 4
MIN_CONFIDENCE = 0.88


def bare_faces():
    needs.use_weights()
    pipeline = pipeline_for(recipe_named("sface"))
    for frame in map(read_photo, sorted(FACES.glob(SETS["cohort"]))):
        for face in pipeline.faces_in_photo(frame)[:1]:
            if face.confidence >= MIN_CONFIDENCE:
                yield cv2.cvtColor(cover.registered(frame, face.landmarks), cv2.COLOR_BGR2GRAY)


def shaken(face, random):
    """As if the landmarks and the focus were a little off."""
    place = cv2.getRotationMatrix2D((28, 28), random.normal(0, 2), random.normal(1, 0.03))
    place[:, 2] += random.normal(0, 0.6, 2)
    either_way = np.float32(face[:, :: random.choice([1, -1])])
    moved = cv2.warpAffine(either_way, place, SIZE, borderMode=cv2.BORDER_REPLICATE)
    return cv2.GaussianBlur(moved, (0, 0), random.uniform(0.2, 0.9))


def masked(face, random):
    """Light or dark, with shading and folds, and three in ten with a pattern."""

    def waves(down, across):
        return cv2.resize(random.normal(size=(down, across)), SIZE, interpolation=cv2.INTER_CUBIC)

    from_nose = ACROSS - random.normal(0, 3)
    top = random.uniform(27.5, 34) + random.uniform(0.05, 0.35) * np.abs(from_nose)
    half_width = random.uniform(19, 26) - np.maximum(0, DOWN - 42) / 2
    below_top = top + random.normal(0, 0.06) * from_nose < DOWN
    outline = np.float32(below_top & (np.abs(ACROSS - random.normal(0, 2)) < half_width))

    lighter = np.exp(random.choice([random.normal(0.2, 0.25), random.uniform(-2.2, 0)]))
    light = cv2.GaussianBlur(face, (0, 0), 7) + 1
    cloth = np.clip(lighter * np.median(face[20:34, 22:34]), 6, 250)
    cloth = cloth * (light / light[40, 28]) ** random.random()
    folds = random.uniform(0, 0.08) * waves(random.integers(8, 22), random.integers(2, 7))
    cloth = cloth * np.exp(random.uniform(0, 0.15) * waves(4, 4) + folds)
    if random.random() < 0.3:
        spots = waves(*[random.integers(6, 24)] * 2) > random.uniform(0, 1.3)
        cloth = np.where(spots, random.uniform(10, 240), cloth)
    cloth = cv2.GaussianBlur(cloth, (0, 0), random.uniform(0.4, 0.9))
    cloth += random.normal(0, random.uniform(0, 2), SIZE)
    return np.clip(face + cv2.GaussianBlur(outline, (0, 0), 0.6) * (cloth - face), 0, 255)


def main() -> None:
    random, faces = np.random.default_rng(0), list(bare_faces())
    bare = [cover.edges(shaken(face, random)) for face in faces * COPIES]
    covered = [cover.edges(masked(shaken(face, random), random)) for face in faces * COPIES]
    is_bare = np.arange(2 * len(bare)) < len(bare)
    fit = LogisticRegression(C=0.03, fit_intercept=False, max_iter=1000).fit(
        bare + covered, is_bare
    )
    np.save(FILE, fit.coef_[0].astype(np.float32))
    print(f"{len(faces)} faces; {fit.score(bare + covered, is_bare):.1%} told right")


if __name__ == "__main__":
    main()
