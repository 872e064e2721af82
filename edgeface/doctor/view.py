"""What one picture says about where the camera is and how the door is lit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from edgeface.doctor.finding import Finding
from edgeface.door.finder import Zone
from edgeface.door.observer import is_ignored
from edgeface.media.frame import Frame
from edgeface.media.types import Box, Image
from edgeface.model.pipeline import Pipeline
from edgeface.vision.colour import is_monochrome
from edgeface.vision.face import Face
from edgeface.vision.liveness import LIVE
from edgeface.vision.quality import Quality
from edgeface.vision.tiles import search_everywhere

# In grey levels, 0 to 255.
DARK, GLARING = 40, 235
DIM_FACE = 80
GLARING_SHARE = 0.25
SURELY_A_FACE, SURER = 0.8, 0.02  # in the detector's confidence
CLOSER_LOOK_PX = 960
REMEDIES = {
    "too small": "Move the camera closer to where people stop, or raise camera.width and height.",
    "too dark": "Put a lamp beside the camera, shining at the visitor.",
    "too noisy": "Add light at the door, so that the camera need not amplify.",
    "overexposed": "Shade the spot where people stop, or dim the lamp.",
    "partly out of the picture": "Tilt the camera, or move it back.",
    "blurred": "Clean and focus the lens, and add light so that the exposure gets shorter.",
    "face covered": "Take off the mask or the sunglasses.",
    "stretched": "Set camera.aspect to the picture's true shape, or use the camera's main stream.",
    "too compressed": "Raise the camera's bit rate, or use its main stream.",
    "turned away": "Mount the camera at eye height, where people look: by the bell or the lock.",
}
OTHER_REMEDY = "Stand where visitors stop, and face the camera."


@dataclass(frozen=True)
class Sight:
    image: Image
    zone: Box
    inside: list[tuple[Face, Quality]]  # best first
    outside: list[Face]

    @property
    def good(self) -> bool:
        return bool(self.inside) and self.inside[0][1].good

    @property
    def confidence(self) -> float:
        faces = [face for face, quality in self.inside if quality.weight] + self.outside
        return max((face.confidence for face in faces), default=0.0)

    @property
    def merit(self) -> tuple[bool, float, bool]:
        return self.good, self.inside[0][1].weight if self.inside else -1.0, bool(self.outside)


def look(frame: Frame, pipeline: Pipeline, fractions: Zone, ignore: Sequence[Zone] = ()) -> Sight:
    left, top, right, bottom = np.multiply(fractions, frame.size * 2).tolist()
    zone = Box(left, top, right - left, bottom - top)
    found = search_everywhere(frame, pipeline.detector, zone)
    seen = [
        pipeline.detector.refine(frame, face)
        for face in found
        if not is_ignored(face.box, frame, ignore)
    ]
    inside = [(face, pipeline.quality(frame, face)) for face in seen]
    inside.sort(key=lambda pair: (pair[1].good, pair[1].weight), reverse=True)
    around = search_everywhere(frame, pipeline.detector, frame.box) if zone != frame.box else []
    return Sight(
        frame.image(), zone, inside, [f for f in around if not zone.contains(*f.box.centre)]
    )


def check_light(view: Sight) -> Finding:
    pixels = Frame.of_image(view.image).crop(view.zone, 160 / view.zone.side)
    grey = pixels.mean(axis=2)
    face_brightness = view.inside[0][1].brightness if view.inside else 0.0
    if np.mean(grey > GLARING) > GLARING_SHARE and face_brightness < DIM_FACE:
        return Finding(
            "note" if view.good or not view.inside else "FAIL",
            "light",
            "Backlit: much of the picture is glaring, which leaves faces dark. Turn the camera "
            "away from the sky, window or lamp, or light the visitor from the front.",
        )
    if np.median(grey) < DARK and not view.good:
        return Finding("FAIL", "light", f"The picture is too dark. {REMEDIES['too dark']}")
    if is_monochrome(Frame.of_image(view.image)):
        return Finding(
            "note",
            "light",
            "The picture is monochrome, as in infrared night mode, where faces match less well. "
            "Light the door, or add a night recording of each member to the gallery.",
        )
    return Finding("ok", "light", f"Brightness {np.median(grey):.0f} of 255")


def check_faces(view: Sight, pipeline: Pipeline, rotation: int) -> Finding:
    if turn := _turn_that_helps(view, pipeline):
        remedy = f"Set camera.rotation to {(rotation + turn) % 360}."
        return Finding("FAIL", "faces", f"The picture is not upright. {remedy}")
    if view.inside:
        quality = view.inside[0][1]
        facts = f"eyes {quality.eye_distance_px:.0f} px apart, brightness {quality.brightness:.0f}"
        if quality.good:
            return Finding("ok", "faces", f"Large, bright and sharp enough: {facts}")
        remedy = REMEDIES.get(quality.problem or "", OTHER_REMEDY)
        return Finding("FAIL", "faces", f"Even at best: {quality.problem} ({facts}). {remedy}")
    if view.outside:
        return Finding("FAIL", "faces", "A face was seen only outside camera.zone. Widen the zone.")
    closer_look = pipeline.detector.search(Frame.of_image(view.image), view.zone, CLOSER_LOOK_PX)
    if any(face.confidence >= SURELY_A_FACE for face in closer_look):
        return Finding("FAIL", "faces", f"A face was too small to follow. {REMEDIES['too small']}")
    return Finding("note", "faces", f"No face was seen. {OTHER_REMEDY}")


def check_liveness(view: Sight, pipeline: Pipeline) -> Iterator[Finding]:
    if not (pipeline.liveness and view.inside):
        return
    judged = pipeline.liveness.judge(Frame.of_image(view.image), view.inside[0][0])
    figures = f"{judged.score:.2f}, and a name needs {LIVE:.2f}"
    if judged.looks_live:
        yield Finding("ok", "liveness", f"The best face looks live: {figures}")
    else:
        looks = "looks like" if judged.looks_like_a_picture else "could be"
        yield Finding(
            "note",
            "liveness",
            f"The best face {looks} a photo or a screen: {figures}. If it was a person, add "
            "light from the front.",
        )


def _turn_that_helps(view: Sight, pipeline: Pipeline) -> int | None:
    """YuNet also finds faces that are upside down, but is less sure of them."""
    frame = Frame.of_image(view.image)
    turned = {turn: look(frame.rotated(turn), pipeline, (0, 0, 1, 1)) for turn in (90, 180, 270)}
    turn = max(turned, key=lambda turn: turned[turn].confidence)
    surer = turned[turn].confidence > view.confidence + SURER
    return turn if surer and turned[turn].good else None
