"""The discovery document that makes the door appear in Home Assistant."""

import json
from collections.abc import Sequence
from typing import Any

from edgeface import __version__
from edgeface.model.person import Person
from edgeface.mqtt.messages import topic
from edgeface.mqtt.pictures import LABEL_TEMPLATE, TURNS
from edgeface.settings.mqtt import PublisherSettings

Document = dict[str, Any]
SAME_MOMENT_S = 5  # what a message may take to arrive
REMEMBER_S = 10 * 365 * 86400
# What reading a document can raise: anybody with a login at the broker can have written it.
MALFORMED = ValueError, LookupError, TypeError, AttributeError, RecursionError


def config_topic(settings: PublisherSettings) -> str:
    return f"{settings.home_assistant.prefix}/device/edgeface_{settings.device}/config"


def birth_topic(settings: PublisherSettings) -> str:
    return f"{settings.home_assistant.prefix}/status"


def discovery(settings: PublisherSettings, people: Sequence[Person], serial: str) -> Document:
    device = settings.device
    components = _entities(settings)
    for person in people:
        components[f"member_{person.id}"] = _member(device, person)
        components[f"last_seen_{person.id}"] = _last_seen(device, person)
    for key, entity in components.items():
        entity["unique_id"] = f"edgeface/{device}/{key}"
        object_id = f"{device}_{key}".lower().replace("-", "_")
        entity["default_entity_id"] = f"{entity['platform']}.{object_id}"
        if not entity.setdefault("availability", [{"topic": topic(device, "status")}]):
            del entity["availability"]
    return {
        "device": {
            "identifiers": [f"edgeface_{device}"],
            "name": device.replace("-", " ").replace("_", " ").capitalize(),
            "model": "edgeface",
            "serial_number": serial,
            "sw_version": __version__,
            **({"configuration_url": settings.page_url} if settings.page_url else {}),
        },
        "origin": {"name": "edgeface", "sw_version": __version__},
        "components": components,
    }


def farewell(previous: bytes | str, current: Document) -> Document | None:
    """What to send before `current`, since leaving an entity out does not remove it."""
    try:
        known = json.loads(previous)["components"]
        gone = {
            key: {"platform": str(entity["platform"])}
            for key, entity in known.items()
            if key not in current["components"]
        }
    except MALFORMED:
        return None
    return current | {"components": current["components"] | gone} if gone else None


def serial_of(document: bytes | str) -> object:
    try:
        return json.loads(document)["device"]["serial_number"]
    except MALFORMED:
        return None


def _entities(settings: PublisherSettings) -> dict[str, Document]:
    device = settings.device
    health = {"state_topic": topic(device, "health"), "entity_category": "diagnostic"}
    visitor = "value_json.get('visitor') or value_json.get('last_visitor')"
    entities: dict[str, Document] = {
        "visitor": {
            "platform": "event",
            "name": "Visitor",
            "icon": "mdi:face-recognition",
            "state_topic": topic(device, "event"),
            "event_types": ["recognized", "stranger", "spoof", "waiting", "left", "rang"],
        },
        "who": {
            "platform": "sensor",
            "name": "Who",
            "icon": "mdi:account-question",
            **_presence(device, "value_json.who[:255]"),  # the longest state there can be
            "json_attributes_topic": topic(device, "presence"),
        },
        "occupancy": {
            "platform": "binary_sensor",
            "name": "Occupancy",
            "device_class": "occupancy",
            **_presence(device, "'ON' if value_json['count'] else 'OFF'"),
        },
        "last_visitor": {
            "name": "Last visitor",
            "icon": "mdi:account-arrow-left",
            **_memory(device, "visitor[:255] if visitor else known", visitor=visitor),
        },
        "last_visit": {
            "name": "Last visit",
            **_moment(device, "'visitor' in value_json", "value_json.get('visit_ago_s')"),
        },
        "camera": {
            "platform": "sensor",
            "name": "Camera",
            "icon": "mdi:webcam",
            **health,
            "value_template": "{{ value_json.camera }}",
            "json_attributes_topic": topic(device, "health"),
        },
        "problem": {
            "platform": "binary_sensor",
            "name": "Problem",
            "device_class": "problem",
            **health,
            "value_template": (
                "{{ 'ON' if value_json.camera_error or value_json.model_error"
                " or value_json.settings_error else 'OFF' }}"
            ),
        },
    }
    if settings.home_assistant.snapshot:
        entities["snapshot"] = {
            "platform": "image",
            "name": "Snapshot",
            "image_topic": topic(device, "snapshot"),
            "content_type": "image/jpeg",
        }
        entities |= {turn: _picture(device, turn) for turn in TURNS}
    if settings.home_assistant.pause_switch:
        entities["pause"] = {
            "platform": "switch",
            "name": "Pause",
            "icon": "mdi:eye-off",
            "state_topic": topic(device, "pause"),
            "command_topic": topic(device, "pause/set"),
        }
    if settings.ring.enabled:
        entities["ring"] = {
            "platform": "button",
            "name": "Ring",
            "icon": "mdi:doorbell",
            "command_topic": topic(device, "ring"),
        }
    return entities


def _member(device: str, person: Person) -> Document:
    return {
        "platform": "binary_sensor",
        "name": person.name,
        "device_class": "occupancy",
        "icon": "mdi:account",
        **_presence(device, f"'ON' if '{person.id}' in value_json.people else 'OFF'"),
        "json_attributes_topic": topic(device, "presence"),
        "json_attributes_template": json.dumps({"person": person.id}),
    }


def _last_seen(device: str, person: Person) -> Document:
    is_here = f"value_json.get('member') == '{person.id}'"
    ago_s = f"value_json.get('members_ago_s', {{}}).get('{person.id}')"
    # `before` lets a blueprint tell an arrival from a person who was here a minute ago.
    before = f"this.state if {is_here} else this.attributes.get('before')"
    attributes = f"dict(person='{person.id}', name={_literal(person.name)}, before={before})"
    return {
        "name": f"{person.name} last seen",
        **_moment(device, is_here, ago_s),
        "json_attributes_topic": topic(device, "seen"),
        "json_attributes_template": f"{{{{ {attributes} | to_json }}}}",
    }


def _literal(text: str) -> str:
    """For a template, in which a name must stay text."""
    return (
        "'" + "".join(c if c.isascii() and c.isalnum() else f"\\U{ord(c):08x}" for c in text) + "'"
    )


def _picture(device: str, turn: str) -> Document:
    """Picture and ids come from one message, so that they always agree."""
    return {
        "platform": "image",
        "name": turn.replace("_", " ").capitalize(),
        "entity_category": "diagnostic",
        "visible_by_default": False,
        "image_topic": topic(device, turn),
        "content_type": "image/jpeg",
        "encoding": "",  # templates get the bytes
        "json_attributes_topic": topic(device, turn),
        "json_attributes_template": LABEL_TEMPLATE,
        "availability": [],
    }


def _moment(device: str, is_now: str, ago_s: str) -> Document:
    """On Home Assistant's clock. Hearing again of a moment that it knows changes nothing."""
    is_news = (
        "ago is number and (not known"
        f" or (now() - as_datetime(known)).total_seconds() > ago + {SAME_MOMENT_S})"
    )
    then = "(now() - timedelta(seconds=ago)).isoformat()"
    expression = f"now().isoformat() if {is_now} else ({then} if {is_news} else known)"
    return {"device_class": "timestamp", **_memory(device, expression, ago=ago_s)}


def _memory(device: str, expression: str, **variables: str) -> Document:
    """A sensor that Home Assistant keeps by itself, so that the broker need retain no name."""
    variables["known"] = "none if this.state in ('unknown', 'unavailable') else this.state"
    definitions = "".join(f"{{% set {name} = {value} %}}" for name, value in variables.items())
    return {
        "platform": "sensor",
        "state_topic": topic(device, "seen"),
        "value_template": f"{definitions}{{{{ {expression} }}}}",
        "expire_after": REMEMBER_S,  # only such a sensor is restored after a restart
        "availability": [],  # it stays true while the door is off
    }


def _presence(device: str, expression: str) -> Document:
    """A door that cannot see does not know that nobody is there."""
    sees = (
        "{{ 'online' if value_json.camera in ('ok', 'degraded') and value_json.model"
        " and not value_json.get('paused') else 'offline' }}"
    )
    return {
        "state_topic": topic(device, "presence"),
        "value_template": f"{{{{ {expression} }}}}",
        "availability": [
            {"topic": topic(device, "status")},
            {"topic": topic(device, "health"), "value_template": sees},
        ],
        "availability_mode": "all",
    }
