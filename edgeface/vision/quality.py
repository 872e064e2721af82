"""How much one view of a face is worth."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.types import Array
from edgeface.vision.cover import Cover, cover_of
from edgeface.vision.face import Face
from edgeface.vision.ranks import median
from edgeface.vision.register import FIVE_POINTS

POOR = 0.1  # below this weight a view is not scored at all
GOOD = 0.6  # below this weight a view can name a member, but cannot make somebody a stranger
ALTERED = 0.55  # the most that a face is worth if it is altered: members' can score very low
COVERED = "face covered"
FULL_CONFIDENCE = 0.9  # the detector's, which a mask lowers
WIDEST_FACE = 0.93  # of its height
MAX_FLAT_SHARE = 0.4  # of the pixels, that are just like their neighbours
PATCH_PX = 64
USUAL_PITCH = 0.56
# Cancels smooth shading, so the median of what is left estimates the noise (Immerkaer 1996).
NOISE_KERNEL = np.outer([1, -2, 1], [1, -2, 1]) / (6 * 0.6745)


@dataclass(frozen=True)
class Quality:
    weight: float  # from 0, useless, to 1
    problem: str | None  # the worst fault of a view that is not good
    eye_distance_px: float = 0.0
    brightness: float = 0.0  # 0 to 255
    sharpness: float = 0.0  # 1 is featureless; a crisp face is near 1.75
    altered: bool = False  # covered, stretched or blocky, even if that is not the worst fault
    maybe_covered: bool = False  # covered, or a close call
    seems_covered: bool = False  # in an otherwise good view

    @property
    def good(self) -> bool:
        return self.weight >= GOOD


def judge_quality(frame: Frame, face: Face) -> Quality:
    if face.landmarks is None:
        return Quality(0.0, "eyes not found")
    if not all(frame.box.contains(x, y) for x, y in face.landmarks):
        return Quality(0.0, "partly out of the picture")
    box = face.box.square(0.8)
    grey = cv2.cvtColor(frame.crop(box, PATCH_PX / box.width), cv2.COLOR_BGR2GRAY).astype("f4")
    fine, coarse = cv2.GaussianBlur(grey, (0, 0), 0.8), cv2.GaussianBlur(grey, (0, 0), 2.5)
    noise = median(np.abs(cv2.filter2D(grey, -1, NOISE_KERNEL)))
    brightness = float(grey.mean())
    # Movement blurs one direction only, so the worst direction counts.
    sharpness = float(np.sqrt((_edge_energies(fine) / _edge_energies(coarse)).min()))
    yaw, pitch = _pose(face.landmarks)
    factors = {
        "too small": _ramp(face.box.side, useless=22, full=48),
        "too dark": _ramp(brightness, useless=10, full=45),
        "overexposed": _ramp((grey > 250).mean(), useless=0.75, full=0.2),
        "too noisy": _ramp((fine - coarse).std() / max(noise, 0.5), useless=0.6, full=2.4),
        "blurred": _ramp(sharpness, useless=1.25, full=1.58),
        "turned away": _ramp(yaw, useless=0.9, full=0.3) * _ramp(pitch, useless=0.4, full=0.15),
        "not clearly a face": _ramp(face.confidence, useless=0.7, full=FULL_CONFIDENCE),
    }
    weight = math.prod(factors.values())
    problem = None if weight >= GOOD else min(factors, key=factors.__getitem__)
    can_tell = weight >= POOR and len(face.landmarks) == len(FIVE_POINTS)
    cover = cover_of(frame, face.landmarks) if can_tell else Cover(False, False)
    most, alteration = _alteration(cover, face, grey) if weight >= POOR else (1.0, None)
    if most < weight:
        weight, problem = most, alteration
    is_doubtful = cover.close_call and face.confidence < FULL_CONFIDENCE
    return Quality(
        weight if weight >= POOR else 0.0,
        problem,
        math.dist(*face.landmarks[:2]),
        brightness,
        sharpness,
        alteration is not None,
        maybe_covered=any(cover),
        seems_covered=problem == COVERED or (weight >= GOOD and is_doubtful),
    )


def _ramp(value: float, useless: float, full: float) -> float:
    return min(1.0, max(0.0, float(value - useless) / (full - useless)))


def _edge_energies(grey: Array) -> Array:
    across, down = cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)
    return np.square([across, down, across + down, across - down]).mean(axis=(1, 2)) + 1e-6


def _alteration(cover: Cover, face: Face, grey: Array) -> tuple[float, str | None]:
    """The most that the view is worth, and why. With a mask and sunglasses, nothing is left."""
    if cover.mask or cover.sunglasses:
        return 0.0 if cover.mask and cover.sunglasses else ALTERED, COVERED
    width, height = face.box.width, face.box.height
    if width > WIDEST_FACE * height and not math.isclose(width, height):  # Haar's are all square
        return ALTERED, "stretched"
    if np.mean((grey[1:] == grey[:-1]) & (grey[1:] <= 250)) > MAX_FLAT_SHARE:
        return ALTERED, "too compressed"
    return 1.0, None


def _pose(landmarks: Array) -> tuple[float, float]:
    """How far the nose lies from its frontal place: 0.3 across is about 30 degrees, 0.9 is 60."""
    if len(landmarks) < 5:
        return 0.0, 0.0  # a detector without a nose finds frontal faces only
    left, right, nose, *lips = landmarks @ (1, 1j)
    nose, mouth = (np.array([nose, sum(lips) / 2]) - (left + right) / 2) / ((right - left) or 1)
    drop = nose.imag / max(mouth.imag, 0.1)
    return abs(nose.real - mouth.real * drop), abs(drop - USUAL_PITCH)
