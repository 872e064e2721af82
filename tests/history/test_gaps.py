import os
from datetime import UTC, date, datetime, timedelta

import pytest

from edgeface.history import gaps, listing
from edgeface.history.gaps import NO_WARNING, GapLog, StateChange
from edgeface.history.history import History, Selection

NOON = datetime.now().astimezone().replace(hour=12, minute=0, second=0, microsecond=0)


def write(folder, *changes, alive=None):
    """Each change is the days before noon today, and a state."""
    log = GapLog(folder, "front", max_age_days=14)
    for days, state in changes:
        log.note(StateChange(time=NOON - timedelta(days), state=state))
    alive_s = (alive or datetime.now(UTC)).timestamp()
    os.utime(folder / "gaps/front.jsonl", (alive_s, alive_s))


def states(folder, **selection):
    return [gap.state for gap in History(folder).gaps(Selection(**selection))]


def test_a_gap_is_listed_for_every_day_that_it_touches(tmp_path):
    write(tmp_path, (9, "watching"), (8, "blind"), (5, "watching"), (2, "paused"), (1, "watching"))
    day = date.today() - timedelta(6)
    assert states(tmp_path) == ["paused", "blind"]
    assert states(tmp_path, since=day, until=day) == ["blind"]
    assert states(tmp_path, since=date.today()) == states(tmp_path, device="back") == []
    lines = list(listing.as_lines(listing.find(History(tmp_path), Selection(until=day), None)))
    assert lines[1] == f"  12:00  blind  front  until {day + timedelta(1)} 12:00"


@pytest.mark.parametrize("restarts", [False, True])
def test_a_power_cut_begins_at_the_last_sign_of_life(tmp_path, restarts):
    write(tmp_path, (5, "watching"), alive=NOON - timedelta(3))
    if restarts:
        write(tmp_path, (1, "watching"))
    [gap] = History(tmp_path).gaps(Selection())
    assert (gap.state, gap.reason, gap.time) == ("stopped", NO_WARNING, NOON - timedelta(3))
    assert gap.until == (NOON - timedelta(1) if restarts else None)


def test_a_torn_line_costs_only_itself(tmp_path):
    write(tmp_path, (3, "blind"), (2, "stopped"))
    with (tmp_path / "gaps/front.jsonl").open("ab") as file:
        file.write(b'{"time": "20\0\0')
    write(tmp_path, (1, "watching"))
    assert states(tmp_path) == ["stopped", "blind"]


def test_the_file_is_bounded_in_age_and_size(tmp_path, monkeypatch):
    monkeypatch.setattr(gaps, "MAX_LINES", 10)
    write(tmp_path, (30, "paused"), (20, "stopped"))
    write(tmp_path, (1, "watching"))
    assert states(tmp_path) == ["stopped"]
    write(tmp_path, *[(1 - n / 100, ("blind", "watching")[n % 2]) for n in range(50)])
    assert len((tmp_path / "gaps/front.jsonl").read_bytes().splitlines()) <= 20


def test_a_door_that_keeps_no_visits_is_not_shown_as_stopped(tmp_path):
    GapLog(tmp_path, "front", 14).note(StateChange(time=NOON, state="unrecorded"))
    assert list(tmp_path.iterdir()) == []
    write(tmp_path, (3, "stopped"))
    write(tmp_path, (2, "unrecorded"), alive=NOON - timedelta(2))
    assert [gap.until for gap in History(tmp_path).gaps(Selection())] == [NOON - timedelta(2)]
