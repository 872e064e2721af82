"""The pause: its clock, its file, and the whole service under it."""

import contextlib
import shutil
import signal

import pytest

from edgeface.control.status import Status
from edgeface.doctor import check_service
from edgeface.service import pause
from edgeface.service.pause import BootMoment, PauseTimer
from edgeface.settings.schema import Settings
from edgeface.sources.fake import FakeCamera
from lab.rig import cameras
from lab.rig.mosquitto import Mosquitto, wait_for
from lab.rig.running import Running

HOUR, YEAR = 3600, 365 * 86400
SET = "edgeface/front-door/pause/set"


class Board:
    """A machine whose clocks the test sets."""

    def __init__(self, folder, synchronized=True):
        self.file = folder / "pause.json"
        self.now = BootMoment("boot", 100.0, 1.8e9, synchronized)
        self.start()

    def start(self):
        self.timer = PauseTimer(self.file, lambda: self.now)
        self.timer.tick()

    def run(self, seconds):
        for _ in range(round(seconds / 60)):
            self.set(uptime_s=self.now.uptime_s + 60, wall_s=self.now.wall_s + 60)

    def set(self, **changes):
        self.now = self.now._replace(**changes)
        self.timer.tick()

    def power_cut(self, clock_moves_s, synchronized):
        self.now = BootMoment(
            self.now.boot + "+", 20.0, self.now.wall_s + clock_moves_s, synchronized
        )
        self.start()

    def hours_left(self):
        began_s = self.now.uptime_s
        while self.timer.until:
            assert self.now.uptime_s - began_s < 25 * HOUR
            self.run(60)
        self.timer.close()
        assert not self.file.exists()
        return pytest.approx((self.now.uptime_s - began_s) / HOUR, abs=0.2)


@pytest.mark.parametrize("jump_s", [0, YEAR, -YEAR])
@pytest.mark.parametrize("restarts", [False, True])
def test_neither_a_jump_of_the_clock_nor_a_restart_changes_the_length(tmp_path, jump_s, restarts):
    board = Board(tmp_path)
    board.timer.begin(4)
    board.run(HOUR)
    board.now = board.now._replace(wall_s=board.now.wall_s + jump_s)
    board.start() if restarts else board.timer.tick()
    assert board.timer.until.timestamp() == pytest.approx(board.now.wall_s + 3 * HOUR)
    assert board.hours_left() == 3


@pytest.mark.parametrize(
    ("right_before", "clock_moves_s", "right_after", "hours_left"),
    [
        (True, 2 * HOUR, True, 1),
        (True, 9 * HOUR, True, 0),
        (True, -YEAR, True, 3),
        (True, -YEAR, False, 3),
        (True, YEAR, False, 3),
        (False, YEAR, True, 3),
    ],
)
def test_time_without_power_counts_only_by_a_clock_that_can_be_trusted(
    tmp_path, right_before, clock_moves_s, right_after, hours_left
):
    board = Board(tmp_path, right_before)
    board.timer.begin(4)
    board.run(HOUR)
    board.power_cut(clock_moves_s, right_after)
    assert board.hours_left() == hours_left


def test_a_clock_that_is_set_some_time_after_the_boot_still_counts(tmp_path):
    board = Board(tmp_path)
    board.timer.begin(4)
    board.power_cut(0, synchronized=False)
    board.run(HOUR)
    board.start()
    board.set(wall_s=board.now.wall_s + 2 * HOUR, synchronized=True)
    assert board.hours_left() == 1


def test_a_flood_of_commands_is_written_once_a_second_and_the_last_one_holds(tmp_path, monkeypatch):
    writes, write = [], pause.write_private
    monkeypatch.setattr(pause, "write_private", lambda *given: writes.append(write(*given)))
    board = Board(tmp_path)
    for _ in range(500):
        board.timer.end()
        board.timer.begin(4)
    board.timer.begin(2)
    board.timer.close()
    assert len(writes) == 2
    board.start()
    assert board.hours_left() == 2


@pytest.mark.parametrize(
    "content", [b"", b"\xff", b"[]", b'{"left_s": 1e9, "boot": "boot", "uptime_s": 0}']
)
def test_a_damaged_file_does_not_blind_the_door(tmp_path, caplog, content):
    (tmp_path / "pause.json").write_bytes(content)
    assert Board(tmp_path).timer.until is None
    assert "cannot be read as a pause" in caplog.text


def test_a_pause_that_cannot_be_saved_still_holds(tmp_path, caplog):
    board = Board(tmp_path / "gone")
    board.timer.begin(1)
    assert board.hours_left() == 1
    assert caplog.text.count("Cannot write") == 1


class Porch:
    def __init__(self, household, folder, stack):
        self._logs, self._stack = folder, stack
        self.card = folder / "card"
        self.card.mkdir()
        shutil.copy(household.model, self.card)
        self.scene = FakeCamera(household.empty)
        self.broker = stack.enter_context(Mosquitto(folder))
        self.heard = self.broker.subscriber()
        self._source = stack.enter_context(cameras.mjpeg_camera(self.scene))

    def configure(self, more):
        (self._logs / "config.yaml").write_text(
            f"model: card/home.edgeface\nsource: '{self._source}'\n"
            f"mqtt: {{url: '{self.broker.url}'}}\n{more}"
        )

    def start(self, camera="ok"):
        (self._logs / "status.json").unlink(missing_ok=True)
        # Wherever else it might write, that is on the card too.
        places = ("HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_STATE_HOME", "STATE_DIRECTORY")
        env = dict.fromkeys(places, str(self.card))
        self.run = Running(self._logs, "--config", self._logs / "config.yaml", env=env)
        self._stack.enter_context(self.run)
        return self.run.status(
            lambda s: s.camera == camera and s.broker == "connected" and (s.fps or camera != "ok")
        )

    def states(self, device="front-door"):
        return [message.payload.decode() for message in self.heard.on(f"{device}/pause")]

    def story(self):
        return [event["event_type"] for event in self.heard.json("event")]


@pytest.fixture
def porch(household, tmp_path):
    with contextlib.ExitStack() as stack:
        yield Porch(household, tmp_path, stack)


def test_a_pause_ends_the_visit_and_lasts_through_a_kill_and_a_reload(porch, household):
    porch.heard.publish(SET, "ON", retain=True)
    porch.configure("home_assistant: {pause_switch: true}")
    assert not porch.start().paused
    porch.scene.show(household.frames("ada"))
    wait_for(lambda: "recognized" in porch.story())
    for command in ("nonsense", b"\xff", "ON"):
        porch.heard.publish(SET, command)
    wait_for(lambda: porch.states()[-1] == "ON")
    story, said = porch.story(), len(porch.states())
    assert story[-1] == "left" and porch.heard.last("presence")["who"] == "nobody"

    porch.run.process.kill()
    porch.heard.publish(SET, "", retain=True)
    assert porch.start().paused
    porch.configure("home_assistant: {pause_switch: true}\ndevice: back")
    porch.run.process.send_signal(signal.SIGHUP)
    wait_for(lambda: porch.states("back") and porch.heard.last("back/health").get("fps"))
    assert set(porch.states()[said:] + porch.states("back")) == {"ON"}
    assert porch.story() == story
    assert [file.name for file in porch.card.glob("pause*")] == ["pause-back.json"]

    porch.heard.publish("edgeface/back/pause/set", "OFF")
    wait_for(lambda: "recognized" in porch.story()[len(story) :])
    assert porch.states("back")[-1] == "OFF"
    wait_for(lambda: not list(porch.card.glob("pause*")))


def test_a_pause_ends_by_itself_and_without_the_switch_none_can_be_asked_for(porch):
    porch.configure("home_assistant: {pause_switch: true, pause_hours: 0.0003}")
    porch.start()
    porch.heard.publish(SET, "ON")
    wait_for(lambda: "ON" in porch.states() and porch.states()[-1] == "OFF")

    porch.configure("")
    porch.run.process.send_signal(signal.SIGHUP)
    wait_for(lambda: porch.states()[-1] == "")  # the broker forgets the state
    porch.heard.publish(SET, "ON")
    fed = porch.run.notifications.count("WATCHDOG=1")
    wait_for(lambda: porch.run.notifications.count("WATCHDOG=1") > fed + 2)
    assert not porch.run.status().paused
    assert "pause" not in porch.heard.last("config")["components"]


def test_by_default_nothing_but_the_pause_is_written_to_the_card(porch, household):
    def on_card():
        return {file.name: file.stat().st_mtime_ns for file in porch.card.rglob("*")}

    before, folder_changed_ns = on_card(), porch.card.stat().st_mtime_ns
    porch.configure("home_assistant: {pause_switch: true}")
    porch.start()
    for person, event in (("ada", "recognized"), ("first-stranger", "stranger")):
        porch.scene.show(household.frames(person))
        wait_for(lambda event=event: event in porch.story())
        porch.scene.clear()
        wait_for(lambda: porch.story()[-1] == "left")
    assert (on_card(), porch.card.stat().st_mtime_ns) == (before, folder_changed_ns)

    porch.heard.publish(SET, "ON")
    wait_for(lambda: porch.states()[-1] == "ON")
    porch.run.stop()
    assert on_card().items() >= before.items()
    assert on_card().keys() - before.keys() == {"pause-front-door.json"}
    held = {each.topic.rpartition("/")[2] for each in porch.broker.subscriber().received}
    assert held == {"config", "status", "health", "pause"}


def test_the_doctor_tells_why_a_paused_door_is_silent():
    status = Status("0", paused=True, paused_until="2027-01-01T12:00:00.000Z")
    assert "Paused until 2027-01-01T12:00" in check_service(status, Settings(), None).text
