"""The owner's words. Whatever the rest of edgeface has to say reaches a screen through `plain`."""

import re
from datetime import date

from edgeface.settings.file import all_keys
from edgeface.settings.schema import Settings

LABELS = {  # as on the forms
    "source": "Camera address",
    "device": "This door\u2019s name",
    "camera.substream": "Substream address",
    "camera.rotation": "Rotation",
    "camera.zone": "Zone",
    "camera.ignore": "Ignored areas",
    "ring.enabled": "Say who rang",
    "ring.watch_s": "Seconds to look after a ring",
    "mqtt.url": "Broker address",
    "mqtt.username": "Broker user",
    "mqtt.password": "Broker password",
    "home_assistant.snapshot": "Pictures for notifications",
    "home_assistant.pause_switch": "Offer a pause switch",
    "visits.enabled": "Keep visits",
    "visits.max_age_days": "Days to keep",
    "visits.max_megabytes": "Megabytes at most",
    "web.strictness": "Strictness",
    "web.liveness": "Refuse photos and screens",
}
KEY = "|".join(rf"\b{re.escape(key)}\b" for key in all_keys(Settings) if "." in key)
FOLDERS = r"(?<![\w:/.])/(?:[^\s/]+/)+|\bvisit-\d{8}T[\w-]+/"
FOR_A_TERMINAL = r"`|\bsudo\b|(?<!\S)--[a-z]|\b(EDGEFACE|HF|XDG)_"


def plain(message: object) -> str:
    """Settings get their labels, paths lose their folders, and advice for a terminal goes."""
    if isinstance(message, OSError):
        return f"The door's disk says: {message.strerror}."
    sentences = re.split(r"(?<=[.?]) ", str(message))
    kept = " ".join(each for each in sentences if not re.search(FOR_A_TERMINAL, each))
    text = re.sub(KEY, lambda key: f"“{label(key[0])}”", re.sub(FOLDERS, "", kept))
    return text or "The door cannot do that."


def label(key: str) -> str:
    return LABELS.get(key) or sentence(re.sub("[._]", " ", key))


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def door_title(device: str) -> str:
    return sentence(re.sub("[-_]", " ", device))


def day_title(day: date) -> str:
    recent = {0: "Today", 1: "Yesterday"}.get((date.today() - day).days)
    year = f" {day.year}" * (day.year != date.today().year)
    return recent or f"{day:%A} {day.day} {day:%B}{year}"
