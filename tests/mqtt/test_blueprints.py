"""The blueprints' templates, in plain Jinja. lab/checks/home_assistant.py runs them whole."""

from types import SimpleNamespace

import jinja2
import pytest
import yaml

from lab import needs

NOON_S = 43_200


class Loader(yaml.BaseLoader):
    """It takes `!input` for plain text."""


def blueprint(name):
    return yaml.load((needs.ROOT / f"blueprints/{name}.yaml").read_text(), Loader)


def render(template, **values):
    environment = jinja2.Environment()
    environment.filters["as_timestamp"] = lambda moment_s, _: moment_s
    return environment.from_string(template).render(values).strip()


def test_a_child_whose_entity_is_gone_is_not_taken_to_be_home():
    sensors = {
        f"sensor.{id}": SimpleNamespace(state=seen_s, attributes={"person": id, "name": id.title()})
        for id, seen_s in {"mia": NOON_S + 1, "tom": NOON_S - 1}.items()
    }
    missing = render(
        blueprint("children")["variables"]["missing"],
        member=[*sensors, "sensor.renamed"],
        expand=lambda _: sensors.values(),
        state_attr=lambda id, key: sensors[id].attributes[key] if id in sensors else None,
        today_at=lambda _: NOON_S,
        as_timestamp=float,
    )
    assert missing == "['Tom', 'sensor.renamed']"


@pytest.mark.parametrize("empty", ["", None])
def test_an_optional_input_may_be_left_empty(empty):
    event = {"name": "Ada", "visit_id": "v1"}
    inputs = dict.fromkeys(("page", "greeting", "speakers", "voice"), empty)
    values = inputs | {"trigger": {"to_state": {"attributes": event}}}
    notify, greet, bell = (blueprint(name)["actions"] for name in ("notify", "greet", "bell"))
    assert render(notify[1]["variables"]["link"], device_attr=lambda *_: None, **values) == ""
    assert render(greet[0]["variables"]["message"], **values) == "Ada!"
    assert [render(each[1]["if"], **values) for each in (greet, bell)] == ["False", "False"]
