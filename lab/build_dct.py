"""Fit the two tables behind the features `dct-lda`: the landmark regression and the LDA's axes.

Run as python -m lab.build_dct, and then python -m lab.build_cohort dct-lda.
Both tables are learnt from ../shared/faces/fairface/cohort (FairFace: Kärkkäinen and Joo 2021,
CC BY 4.0), with YuNet's landmarks as the truth. It takes about a minute.

Model files depend on these tables. Once they are released, a new fit needs new features with a
new name, beside the old ones; tests/training/test_dct.py holds them to that.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.linalg import eigh, solve

from edgeface.media.frame import Frame
from edgeface.media.types import Array, Box, Image
from edgeface.model.recipes import recipe_named
from edgeface.model.weights import pipeline_for
from edgeface.vision.classic import landmarks
from edgeface.vision.classic.dct import OVERLAPPING_STEP_PX, block_dct
from edgeface.vision.classic.haar import Haar
from edgeface.vision.register import register_inner_face
from lab import needs

MARGIN_PX = 70  # the crops are too tight for a detector
CROP_PX = 160
FACE_BOX = Box(40, 40, 80, 80)  # in a crop
ROUNDS, RIDGE = 3, 40
AXES = 192
# What the axes play down, beside a face's own scatter of weight 1, which whitens.
MIRROR_WEIGHT, VARIATION_WEIGHT, SHRINKAGE = 4, 4, 0.5

random = np.random.default_rng(0)


def cohort_crops() -> Iterator[Image]:
    """Each face that the cascade finds, in grey, with its box at FACE_BOX."""
    haar = Haar()
    for file in sorted((needs.shared() / "faces/fairface/cohort").iterdir()):
        image = cv2.copyMakeBorder(cv2.imread(str(file)), *[MARGIN_PX] * 4, cv2.BORDER_REPLICATE)
        frame = Frame.of_image(image)
        for box in haar.boxes(frame, frame.box, side_px=80, smallest_px=30)[:1]:
            crop = frame.crop(box.square(2), CROP_PX / (2 * box.width))
            yield cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)


def located(crop: Image, regressions: list[Array]) -> Array:
    frame, guess = Frame.of_image(crop), landmarks.first_guess(FACE_BOX)
    for regression in regressions:
        guess = landmarks.improve(frame, guess, regression)
    return guess


def varied(crop: Image) -> Image:
    """As another camera might show it: uneven light, blur and noise."""
    light = random.normal(0, random.uniform(0, 0.4), (5, 5))
    lit = crop * np.exp(cv2.resize(light, crop.shape, interpolation=cv2.INTER_CUBIC))
    blurred = cv2.GaussianBlur(lit.astype(np.float32), (0, 0), random.uniform(0.3, 1.6))
    noise = random.normal(0, random.uniform(0, 3), crop.shape)
    return np.clip(blurred + noise, 0, 255).astype(np.uint8)


def shaken_guess() -> Array:
    points = (landmarks.first_guess(FACE_BOX) - FACE_BOX.centre) @ (1, 1j)
    points = points * np.exp(random.normal(0, 0.05) + 1j * random.normal(0, 0.12))
    return np.column_stack([points.real, points.imag]) + random.normal(FACE_BOX.centre, 2)


def fit_regressions(crops: list[Image]) -> list[Array]:
    yunet, examples = pipeline_for(recipe_named("sface")).detector, []
    for crop in crops:
        frame = Frame.of_image(crop)
        faces = yunet.search(frame, frame.box, CROP_PX)
        for face in [face for face in faces if face.box.contains(*FACE_BOX.centre)][:1]:
            mirrored = (face.landmarks * (-1, 1) + (CROP_PX - 1, 0))[[1, 0, 2, 4, 3]]
            for image, truth in ((crop, face.landmarks), (cv2.flip(crop, 1), mirrored)):
                examples += [(image, truth), (varied(image), truth)]
    guesses, regressions = [shaken_guess() for _ in examples], []
    for _ in range(ROUNDS):
        gradients, moves, turns = [], [], []
        for (image, truth), guess in zip(examples, guesses, strict=True):
            described, to_patch = landmarks.describe(Frame.of_image(image), guess)
            gradients.append(described)
            moves.append(((truth - guess) @ to_patch.T).ravel())
            turns.append(to_patch)
        rows = np.array(gradients)
        normal = rows.T @ rows + RIDGE * np.eye(rows.shape[1])
        regressions.append(solve(normal, rows.T @ np.float32(moves), assume_a="pos").astype("f4"))
        steps = (rows @ regressions[-1]).reshape(len(rows), -1, 2)
        guesses = guesses + steps @ np.linalg.inv(turns).swapaxes(1, 2)
    return regressions


def fit_axes(crops: list[Image], regressions: list[Array]) -> Array:
    """A column for the mean, then one for each axis. Each photo is a class of the LDA."""
    rows = []
    for crop in crops:
        points = located(crop, regressions)
        face = register_inner_face(Frame.of_image(crop), points)
        shaken = points + random.normal(0, 0.8, points.shape)
        other = register_inner_face(Frame.of_image(varied(crop)), shaken)
        rows.append([block_dct(each, OVERLAPPING_STEP_PX) for each in (face, face[:, ::-1], other)])
    plain, mirrored, changed = np.swapaxes(rows, 0, 1)
    both = np.vstack([plain, mirrored])
    between = scatter(both - both.mean(axis=0))
    within = (
        MIRROR_WEIGHT * scatter(plain - mirrored) / 2
        + VARIATION_WEIGHT * scatter(plain - changed) / 2
        + between
        + SHRINKAGE * np.eye(len(between)) * between.diagonal().mean()
    )
    return np.column_stack([both.mean(axis=0), eigh(between, within)[1][:, ::-1][:, :AXES]])


def scatter(rows: Array) -> Array:
    return (rows.T @ rows).astype(float) / len(rows)


def main() -> None:
    needs.use_weights()
    crops = list(cohort_crops())
    regressions = fit_regressions(crops)
    np.save(needs.ROOT / "edgeface/vision/classic/landmarks.npy", np.float16(regressions))
    np.save(
        needs.ROOT / "edgeface/vision/classic/dct_axes.npy",
        np.float16(fit_axes(crops, regressions)),
    )
    print(f"Fitted on {len(crops)} faces")


if __name__ == "__main__":
    main()
