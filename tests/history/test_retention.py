"""A door deletes a visit at its limits, and for no other reason."""

import logging

import pytest

from edgeface.door.events import Event
from tests.history.doors import CROP, DAY_S, NOW, Clock, Door


def test_only_an_ended_visit_touches_the_disk(tmp_path):
    door = Door(tmp_path / "visits")
    door.recorder.tidy()
    door.recorder.keep(Event("stranger", 1, 0.0, None, 0.1, 3, portraits=(CROP,)), "a", NOW)
    assert door.history.visits() == [] and not list(tmp_path.iterdir())
    door.visit()
    assert len(list(tmp_path.rglob("*.jpg"))) == 2
    assert not any(path.stat().st_mode & 0o077 for path in tmp_path.rglob("*"))


def test_an_idle_door_writes_nothing(tmp_path):
    door = Door(tmp_path)
    door.visit()

    def stamps():
        return {path: path.stat().st_mtime_ns for path in (tmp_path, *tmp_path.rglob("*"))}

    before = stamps()
    for _ in range(10):
        door.clock.run(1)
        door.restart()
        assert door.history.visits()
    assert stamps() == before


def test_visits_expire_while_the_door_is_off_and_each_is_logged(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    door = Door(tmp_path)
    door.visit(id="old")
    door.clock.run(3)
    door.visit(id="recent")
    door.clock.reboot(12, synchronized=True)
    door.restart()
    assert door.kept() == ["old", "recent"]  # the new date has yet to prove itself
    door.clock.run(1)
    door.recorder.tidy()
    assert door.kept() == ["recent"]
    assert caplog.messages == ["Deleted the stored visit-20260601T120001Z-old: older than 14 days."]


@pytest.mark.parametrize(
    ("wrong_days", "synchronized"),
    [(-20, False), (-20, True), (-9000, False), (400, False), (30, True)],
)
def test_a_boot_with_a_wrong_clock_loses_neither_old_visits_nor_new(
    tmp_path, wrong_days, synchronized
):
    door = Door(tmp_path)
    door.visit(id="before")
    door.clock.reboot(wrong_days, synchronized)
    door.restart()
    door.visit(id="during")
    door.clock.wall_s -= wrong_days * DAY_S
    door.clock.synchronized = True
    door.clock.run(13)
    door.recorder.tidy()
    assert door.kept() == ["before", "during"]
    door.clock.reboot(2, synchronized=True)
    door.restart()
    door.clock.run(1)
    door.recorder.tidy()
    assert door.kept() == []


def test_without_a_true_clock_age_is_running_time_across_reboots(tmp_path):
    door = Door(tmp_path, Clock(synchronized=False))
    door.visit(id="a")
    kept = []
    for _ in range(3):
        door.clock.run(5)
        door.recorder.tidy()
        door.clock.reboot(-5, synchronized=False)
        door.restart()
        kept.append(door.kept())
    assert kept == [["a"], ["a"], []]


def test_the_oldest_visits_make_room_even_if_the_clock_goes_back(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    door = Door(tmp_path, max_megabytes=0.3)
    ids = [f"v{number:02}" for number in range(16)]
    for id in ids:
        if id == "v13":
            door.clock.reboot(-5, synchronized=False)
        door.visit(id=id)
    assert 3 < len(door.kept()) < 16
    assert sum(path.stat().st_size for path in tmp_path.rglob("*")) <= 300_000
    assert door.kept() == ids[-len(door.kept()) :]
    assert caplog.text.count("over 0.3 MB") == 16 - len(door.kept())


def test_doors_that_share_a_folder_each_keep_their_own_limits(tmp_path):
    front = Door(tmp_path, max_age_days=30)
    back = Door(tmp_path, front.clock, "back", max_age_days=1, max_megabytes=0.03)
    front.visit(id="front")
    back.visit(id="back")
    assert front.kept() == ["back", "front"]
    front.clock.run(2)
    back.recorder.tidy()
    assert front.kept() == ["front"]
    front.clock.run(29)
    back.recorder.tidy()  # the front door is gone, and its visits still expire
    assert front.kept() == []


@pytest.mark.parametrize("comes_back", [False, True])
def test_a_synchronised_clock_that_jumps_ahead_deletes_no_visit_early(tmp_path, comes_back):
    door = Door(tmp_path)
    door.clock.run(1)
    door.visit(id="before")
    door.clock.wall_s += 30 * DAY_S
    door.restart()
    door.visit(id="during")
    door.clock.run(5)
    door.recorder.tidy()
    door.clock.wall_s -= 30 * DAY_S * comes_back
    door.clock.run(8)
    door.restart()
    assert door.kept() == ["before", "during"]
    door.clock.run(2)
    door.recorder.tidy()
    assert door.kept() == []


def test_a_rebuilt_index_does_not_give_one_door_s_limits_to_another(tmp_path):
    front = Door(tmp_path, max_age_days=30)
    back = Door(tmp_path, front.clock, "back", max_age_days=1, max_megabytes=0.01)
    front.visit(id="front")
    front.clock.run(5)
    (tmp_path / "history.sqlite").unlink()
    back.restart()
    assert back.kept() == ["front"]


def test_a_door_that_finds_the_limits_damaged_gives_the_other_time_to_state_its_own(tmp_path):
    front = Door(tmp_path, max_age_days=30)
    back = Door(tmp_path, front.clock, "back", max_age_days=1)
    front.visit(id="front")
    front.clock.run(5)
    (tmp_path / "limits.json").write_text('z"front": [30, 100]}')
    for door in (back, front, back):
        door.restart()
    assert back.kept() == ["front"]
