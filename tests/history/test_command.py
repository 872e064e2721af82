import json
from datetime import UTC, datetime, timedelta

import pytest
from typer.testing import CliRunner

from edgeface.cli import app
from edgeface.errors import EdgefaceError
from tests.history.doors import Clock, Door


@pytest.fixture
def visits(tmp_path):
    noon = datetime.now().astimezone().replace(hour=12, minute=0, second=0).astimezone(UTC)
    front = Door(tmp_path / "visits", Clock(start=noon - timedelta(1)))
    front.visit("Zoë Müller", id="a", score=0.81)
    front.clock.run(1)
    Door(front.folder, front.clock, "back").visit("Ben\u202e", id="b")
    front.visit(id="c", outcome="unsure", crops=0, reason="too dark")
    (config := tmp_path / "config.yaml").write_text("model: m\nvisits: {enabled: true}")

    def run(*arguments):
        words = ["visits", "--config", str(config), *arguments]
        done = CliRunner().invoke(app, words, catch_exceptions=False)
        assert done.exit_code == 0, done.stderr
        return json.loads(done.stdout)["visits"] if "--json" in words else done.stdout

    return run


@pytest.mark.parametrize(
    ("arguments", "ids"),
    [
        ([], "cba"),
        (["--day", "today"], "cb"),
        (["--day", str(datetime.now().date() - timedelta(1))], "a"),
        (["--since", "yesterday"], "cba"),
        (["--since", "today", "--until", "today"], "cb"),
        (["--until", "yesterday"], "a"),
        (["--person", "zoë müller"], "a"),
        (["--person", "zoe-muller", "--day", "today"], ""),
        (["--person", "unsure"], "c"),
        (["--person", "' OR 1 --"], ""),
        (["--device", "back"], "b"),
        (["--limit", "2"], "cb"),
    ],
)
def test_visits_are_chosen_by_day_person_and_door(visits, arguments, ids):
    assert "".join(each["visit_id"] for each in visits(*arguments, "--json")) == ids


def test_the_list_reads_in_order_and_names_stay_text(visits):
    lines = [" ".join(line.split()) for line in visits().splitlines()]
    assert lines[0].endswith(str(datetime.now().date() - timedelta(1)))
    assert lines[1].endswith(":00 Zoë Müller front score 0.81; visit a")
    assert "Ben\\u202e back" in lines[3] and "unsure front too dark" in lines[4]


def test_a_person_is_erased_by_name_and_mistakes_are_explained(visits):
    for arguments, message in [
        (["--day", "31/12/2026"], "such as"),
        (["--erase", "Zoey"], "No stored visit"),
        (["--erase", "Zoë Müller", "--day", "today"], "no other choice"),
    ]:
        with pytest.raises(EdgefaceError, match=message):
            visits(*arguments)
    assert "erased: 1" in visits("--erase", "Zoë Müller")
    assert [each["visit_id"] for each in visits("--json")] == ["c", "b"]


def test_a_door_that_stores_nothing_says_so_and_writes_nothing(tmp_path, edgeface):
    (config := tmp_path / "config.yaml").write_text("model: m")
    assert "set enabled: true" in edgeface("visits", "--config", config).stdout
    assert list(tmp_path.iterdir()) == [config]
