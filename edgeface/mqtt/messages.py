"""The topics, and what is said on them."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from edgeface.door.events import Event, Presence
from edgeface.mqtt.pictures import TURNS

TOPIC_NAMES = ("event", "presence", "status", "health", "snapshot", "pause", "seen", *TURNS)


def topic(device: str, name: str) -> str:
    return f"edgeface/{device}/{name}"


def to_json(record: dict[str, Any]) -> str:
    text = json.dumps(record, ensure_ascii=False)
    return text.encode(errors="replace").decode()  # a file's name need not be valid Unicode


def timestamp(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def event_record(
    event: Event, *, event_id: str, visit_id: str, device: str, time: datetime, model: str | None
) -> dict[str, Any]:
    record = {
        "event_type": event.event_type,
        "event_id": event_id,
        "visit_id": visit_id,
        "device": device,
        "time": timestamp(time),
        "source_time_s": round(event.source_time_s, 3),
        "person": event.person.id if event.person else None,
        "name": event.person.name if event.person else None,
        "score": None if event.score is None else round(float(event.score), 3),
        "frames": event.frames,
        "model": model,
    }
    if event.event_type == "recognized":
        record["live"] = event.live
    if event.event_type in ("spoof", "waiting", "rang"):
        record["reason"] = event.reason
    if event.event_type != "left":
        record["repeat"] = event.repeat
    else:
        duration_s = round(event.duration_s or 0.0, 3)
        record |= {"outcome": event.outcome, "duration_s": duration_s, "reason": event.reason}
        record |= {"rings": event.rings, "announced": event.announced}
    if event.event_type == "rang":
        record |= presence_record(event.present)
        record["names"] = [each.person.name for each in event.present if each.person]
    if event.event_type == "stranger":
        record["visitor"] = None  # unless there is a history to say
    return record


def presence_record(present: Sequence[Presence]) -> dict[str, Any]:
    people = [visit.person for visit in present if visit.person]
    outcomes = [visit.outcome for visit in present]
    others = [outcome for outcome in ("stranger", "unsure") if outcome in outcomes]
    return {
        "count": len(present),
        "people": [person.id for person in people],
        "strangers": outcomes.count("stranger"),
        "unsure": outcomes.count("unsure"),
        "who": ", ".join([person.name for person in people] + others) or "nobody",
    }
