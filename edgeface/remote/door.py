"""The door's end: answers one request from the laptop. It runs only behind an SSH login."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from edgeface.control.board import household_of
from edgeface.control.instances import Instance, on_this_board
from edgeface.errors import EdgefaceError
from edgeface.history.stored import load_visit, visit_names
from edgeface.household.edits import Doubtful, EraseFormer, Install, RollBack
from edgeface.household.words import counted, names, what_happened, who_changed
from edgeface.remote.messages import MARK, MAX_REQUEST_BYTES, Reply, Request
from edgeface.settings.schema import SERVICE_CONFIG, Settings, load_settings

AGREED = {"nobody": (), "some": ("removes",), "everybody": ("removes", "removes-everybody")}
NO_VISITS = (
    "This door stores no visits. In its config, set enabled: true under visits, and restart."
)


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    def send(reply: Reply) -> None:
        replies.write(MARK + reply.model_dump_json().encode() + b"\n")
        replies.flush()

    try:
        for reply in _answer(requests):
            send(reply)
    except (EdgefaceError, OSError) as error:
        send(Reply(ok=False, text=str(error)))


def _answer(requests: BinaryIO) -> Iterator[Reply]:
    try:
        request = Request.model_validate_json(requests.readline(MAX_REQUEST_BYTES))
    except ValidationError as error:
        raise EdgefaceError(
            "The door does not understand the request. Install the same version on both."
        ) from error
    data = requests.read(request.model_bytes)
    if len(data) < request.model_bytes:
        raise EdgefaceError("The transfer was cut short. The model is unchanged; sync again.")
    own, *others = on_this_board(request.config or SERVICE_CONFIG)
    doors, remarks = {own: load_settings(own.config)}, []
    for door in others:
        try:
            doors[door] = load_settings(door.config)
        except EdgefaceError:
            remarks.append(f"{door.unit} has broken settings; on the door, run: {door.doctor}.")
    if request.action == "pull":
        for folder in sorted({settings.visits_folder for settings in doors.values()}):
            yield from _visits(folder, request.known_visits)
        forgetful = [door for door, settings in doors.items() if not settings.visits.enabled]
        if len(doors) == 1 and forgetful:
            remarks.append(NO_VISITS)
        else:
            remarks += [
                f"{door.unit} stores no visits: they are not enabled in {door.config}."
                for door in forgetful
            ]
        yield Reply(text=" ".join(remarks))
        return
    sharing = {door: each for door, each in doors.items() if each.model == doors[own].model}
    remarks += [
        f"{door.unit} has another model; sync it with --door-config {door.config}."
        for door in doors
        if door not in sharing
    ]
    yield _change_model(request, data, sharing, remarks)


def _visits(folder: Path, known: frozenset[str]) -> Iterator[Reply]:
    for name in sorted(visit_names(folder)) if folder.exists() else []:
        if name.split("-", 2)[2] in known:
            continue
        visit, jpegs = load_visit(folder / name) or (None, [])
        if visit and jpegs:
            yield Reply(visit=visit.model_copy(update={"features": None}), jpegs=jpegs)


def _change_model(
    request: Request, data: bytes, doors: dict[Instance, Settings], remarks: list[str]
) -> Reply:
    """All `doors` have the same model file."""
    household = household_of(next(iter(doors)).config, wait_s=request.wait_s)
    install = Install(content=data, origin=request.model_name, replace=request.replace)
    try:
        edit = install if request.action == "install" else RollBack()
        done = household.change(edit, agreed=AGREED[request.may_remove])
    except Doubtful as doubtful:
        return Reply(ok=False, needs_consent=True, text=str(doubtful))
    stopped = [door.unit for door, each in doors.items() if each.device not in done.running_at]
    if not done.running_at:
        raise EdgefaceError(
            f"Model {done.model} is installed, but the service is not running. On the door, run: "
            f"sudo systemctl start {' '.join(stopped)}"
        )
    where = f" at {', '.join(done.running_at)}" if len(doors) > 1 else ""
    results = [f"Running model {done.model} ({counted(done.people, 'person', 'people')}){where}."]
    results += [*remarks, *(f"{unit} is not running." for unit in stopped), who_changed(done)]
    if done.left_out:
        results.append("To have exactly this model, sync with --replace.")
    if request.erase_previous:
        results += ["The rollback copy is erased.", what_happened(household.change(EraseFormer()))]
    elif done.removed:
        whom = names(done.removed)
        results.append(f"To erase what is stored of {whom}, sync again with --erase-previous.")
    return Reply(text=" ".join(filter(None, results)))
