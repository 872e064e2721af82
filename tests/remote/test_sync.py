import io
import os
import shutil
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from edgeface.control import board as control
from edgeface.control.channel import Answer
from edgeface.control.status import Status
from edgeface.errors import EdgefaceError
from edgeface.model.file import load_model
from edgeface.remote import door
from edgeface.remote.messages import MARK, Reply, Request
from edgeface.remote.ssh import Ssh
from lab.rig.mosquitto import HOST, free_port
from tests.history.doors import Clock, Door, model_of
from tests.models import variant

NEW = 'it\'s a "new" one; $(id).edgeface'


@pytest.fixture
def new_id(household, board):
    return variant(household, board.laptop / NEW, "Cleo")


def names(folder):
    return sorted(path.name for path in folder.iterdir() if path.name != "visits")


def test_sync_passes_a_dead_host_then_rolls_back_and_erases(household, board, sshd, new_id):
    old_id = board.start(household.model)
    dead = f"ssh://{HOST}:{free_port()}"

    done = board.script("sync-model", NEW, dead, sshd.url, prelude="printf 'Welcome! '; ")
    first, second = done.stdout.splitlines()
    assert done.returncode == 1
    assert first.startswith(f"{dead}: FAILED:") and "Connection refused" in first
    assert second == f"{sshd.url}: ok: Running model {new_id} (3 people). Renamed: Ada to Cleo."
    assert board.running_model() == new_id

    done = board.script("sync-model", "--rollback", "--erase-previous", sshd.url)
    assert done.returncode == 0 and old_id in done.stdout
    assert board.running_model() == old_id
    assert names(board.state) == ["model.edgeface"]


def test_the_wrong_model_needs_a_yes_in_a_script(household, board, sshd):
    old_id, wrong = board.start(household.model), model_of(household, Cy=3, Di=4)
    done = board.script("sync-model", wrong, sshd.url, "--erase-previous")
    assert done.returncode == 1 and "--yes" in done.stdout
    assert "remove everybody. Added: Cy, Di. Removed: Ada, Ben, Zoë Müller." in done.stdout
    assert load_model(board.model).id == old_id and names(board.state) == ["model.edgeface"]
    assert board.script("sync-model", wrong, sshd.url, "--yes").returncode == 0
    assert board.running_model() == load_model(wrong).id
    assert board.script("sync-model", "--rollback", sshd.url).returncode == 0


def test_a_terminal_asks_before_any_removal_and_only_erasing_deletes_visits(household, board, sshd):
    door = Door(board.state / "visits", Clock(start=datetime.now(UTC)))
    for name in ("Ada", "Ben", None):
        door.visit(name)
    old_id, fewer = board.start(household.model), model_of(household, Benjamin=1, Cy=3)

    done = board.script("sync-model", fewer, sshd.url, typed="n\n")
    assert "Removed: Ada, Zoë Müller. Renamed: Ben to Benjamin. Go on?" in done.stderr
    assert done.returncode == 1 and load_model(board.model).id == old_id
    assert board.script("sync-model", fewer, sshd.url, typed="y\n").returncode == 0
    assert door.names() == ["Ada", "Benjamin", None]
    for name in ("Ada", "Cy", "Strangers"):
        (board.state / "gallery" / name).mkdir(parents=True)
    done = board.script("sync-model", fewer, sshd.url, "--erase-previous")
    assert sorted(path.name for path in board.state.glob("gallery/*")) == ["Cy", "Strangers"]
    assert "Deleted 1 visit." in done.stdout
    assert door.names() == ["Benjamin", None]


def test_a_sync_keeps_the_door_s_edits_unless_it_is_to_replace_them(
    edgeface, household, board, sshd
):
    file_id = board.start(household.model)
    assert (
        "In use at front-door"
        in edgeface("people", "rename", "Ada", "Mum", "--config", board.config).stdout
    )
    edgeface("people", "remove", "Ben", "--config", board.config)
    done = board.script("sync-model", household.model, sshd.url)
    assert "Left out, as removed at the door: Ben." in done.stdout
    assert [person.name for person in load_model(board.model).people] == ["Mum", "Zoë Müller"]
    done = board.script("sync-model", household.model, sshd.url, "--replace")
    assert "Added: Ben. Renamed: Mum to Ada." in done.stdout and file_id in done.stdout
    assert board.model.read_bytes() == household.model.read_bytes()


def test_a_cut_transfer_a_full_disk_or_a_damaged_file_changes_nothing(
    household, board, sshd, new_id
):
    old_id = board.start(household.model)
    data = (board.laptop / NEW).read_bytes()

    with sshd.breaking_after(len(data) // 2) as url:
        cut = board.script("sync-model", NEW, url)
    assert "The connection failed" in cut.stdout
    full = board.script("sync-model", NEW, sshd.url, prelude="ulimit -f 100; ")
    assert "The model there is unchanged" in full.stdout
    garbled = board.script("sync-model", NEW, sshd.url, prelude="tr '\\377' '\\376' | ")
    assert "damaged" in garbled.stdout
    (board.laptop / NEW).write_bytes(data[:-1])
    damaged = board.script("sync-model", NEW, sshd.url)
    assert "damaged" in damaged.stderr and not damaged.stdout

    assert [done.returncode for done in (cut, full, garbled, damaged)] == [1] * 4
    assert board.running_model() == load_model(board.model).id == old_id
    assert names(board.state) == ["model.edgeface"]


def serve(board, data, announced_bytes=None, **options):
    size = announced_bytes or len(data)
    request = Request(action="install", config=board.config, model_bytes=size, **options)
    replies = io.BytesIO()
    door.serve(io.BytesIO(request.model_dump_json().encode() + b"\n" + data), replies)
    return Reply.model_validate_json(replies.getvalue().removeprefix(MARK))


@pytest.fixture
def old_id(household, board, monkeypatch):
    """A service that runs the household's model and never looks for another."""
    shutil.copyfile(household.model, board.model)
    status = Status("0", model=load_model(board.model).id, pid=os.getpid())
    monkeypatch.setattr(control, "ask", lambda *_: Answer(status=status, present=[]))
    return status.model


def test_half_a_model_is_not_installed(board, old_id, new_id):
    data = (board.laptop / NEW).read_bytes()
    reply = serve(board, data[:1000], len(data))
    assert not reply.ok and "cut short" in reply.text
    assert load_model(board.model).id == old_id


def test_a_model_that_the_service_does_not_load_is_no_success(board, old_id, new_id, monkeypatch):
    data = (board.laptop / NEW).read_bytes()
    reply = serve(board, data, wait_s=0.2, erase_previous=True)
    assert not reply.ok and "has not loaded it" in reply.text
    assert load_model(board.state / "model.edgeface.previous").id == old_id
    monkeypatch.undo()
    reply = serve(board, data)
    assert not reply.ok and "the service is not running" in reply.text


def test_a_model_that_the_service_refuses_is_taken_back(board, old_id, new_id, monkeypatch):
    before = Status("0", model=old_id)
    statuses = iter([before, before, replace(before, refusals=1, model_error="Out of memory.")])
    monkeypatch.setattr(control, "ask", lambda *_: Answer(status=next(statuses), present=[]))
    reply = serve(board, (board.laptop / NEW).read_bytes())
    assert not reply.ok and "Out of memory." in reply.text
    assert load_model(board.model).id == old_id


@pytest.mark.parametrize(
    ("door_command", "remedy"),
    [
        ("echo 'sudo: a password is required' >&2; false", "--allow-sync"),
        ("/no/such/edgeface", "sudo scripts/install"),
        ("echo 'edgeface: {]'; true", "same version"),
        ("true", "edgeface doctor"),
    ],
)
def test_each_failure_on_the_door_has_its_remedy(sshd, door_command, remedy):
    with pytest.raises(EdgefaceError, match=remedy):
        list(Ssh(sshd.ssh, door_command).ask(sshd.url, Request(action="pull")))
