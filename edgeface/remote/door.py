"""The door's end: answers one request from the laptop. It runs only behind an SSH login."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from edgeface.backup.layout import LEFT_OUT, gallery_beside
from edgeface.control.instances import Instance, on_this_board
from edgeface.control.status import Status
from edgeface.errors import EdgefaceError
from edgeface.files import as_owner_of
from edgeface.history.history import History
from edgeface.history.stored import load_visit, visit_names
from edgeface.model.changes import Changes, changes, likenesses, names
from edgeface.model.file import parse_model
from edgeface.model.install import erase_previous, install_model, model_at, previous_of, roll_back
from edgeface.model.model import Model
from edgeface.model.person import STRANGERS_FOLDER, Person, person_named
from edgeface.remote.messages import MARK, MAX_REQUEST_BYTES, MayRemove, Reply, Request
from edgeface.settings.schema import SERVICE_CONFIG, Settings, load_settings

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
    path, installing = next(iter(doors.values())).model, request.action == "install"
    running = model_at(path)
    coming = parse_model(data, request.model_name) if installing else model_at(previous_of(path))
    difference = changes(likenesses(running) if running else [], coming) if coming else None
    if difference and not _is_allowed(difference, request.may_remove):
        whom = "everybody" if difference.removes_everybody else "somebody"
        text = f"This model would remove {whom}. {difference}"
        return Reply(ok=False, needs_consent=True, text=text)
    before = {door: status for door in doors if (status := door.status())}
    if installing:
        model = install_model(data, request.model_name, path, configured=True)
    else:
        model = roll_back(path)
    if not before:
        raise EdgefaceError(
            f"Model {model.id} is installed, but the service is not running. On the door, run: "
            f"sudo systemctl start {' '.join(door.unit for door in doors)}"
        )
    for door, status in before.items():
        _await_loading(model, path, door, status, request.wait_s)
    count = len(model.people)
    people = f"{count} {'person' if count == 1 else 'people'}"
    where = f" at {', '.join(doors[door].device for door in before)}" if len(doors) > 1 else ""
    results = [f"Running model {model.id} ({people}){where}.", *remarks]
    results += [f"{door.unit} is not running." for door in doors if door not in before]
    results.append(str(difference or ""))
    if request.erase_previous:
        results.append(_erase(list(doors.values()), model))
    elif difference and difference.removed:
        results.append("To erase what is stored of them, sync again with --erase-previous.")
    return Reply(text=" ".join(filter(None, results)))


def _is_allowed(difference: Changes, may_remove: MayRemove) -> bool:
    if difference.removes_everybody:
        return may_remove == "everybody"
    return not difference.removed or may_remove != "nobody"


def _erase(doors: list[Settings], model: Model) -> str:
    """The visits first: if that fails, the rollback copy still tells who was only renamed."""
    previous, count = model_at(previous_of(doors[0].model)), 0
    for door in doors:
        with as_owner_of(door.visits_folder):
            count += History(door.visits_folder).erase_removed(model, previous, door.device)
    erase_previous(doors[0].model)
    visits = f" Stored visits of removed people erased: {count}." if count else ""
    text = f"The rollback copy is erased.{visits}"
    if people := _leave_out(gallery_beside(doors[0]), model):
        text += (
            f" The door's own gallery still has photos of {names(people)}. The page will not train"
            " on them; to erase them, remove each person there."
        )
    return text


def _leave_out(gallery: Path, model: Model) -> list[Person]:
    """Marked, not deleted: these may be the only photos of somebody whom the laptop never had."""
    people, kept = [], {person.id for person in model.people}
    with as_owner_of(gallery):
        for folder in sorted(gallery.glob("[!.]*/")):
            with suppress(EdgefaceError):  # a name that no training takes
                is_strangers = folder.name.strip().casefold() == STRANGERS_FOLDER
                if not is_strangers and (person := person_named(folder.name)).id not in kept:
                    (folder / LEFT_OUT).touch(mode=0o600)
                    people.append(person)
    return people


def _await_loading(model: Model, path: Path, door: Instance, before: Status, wait_s: float) -> None:
    deadline_s = time.monotonic() + wait_s
    while time.monotonic() < deadline_s:
        status = door.status()
        # A visit that the new model cut short must be stored before its person is erased.
        if status and status.model == model.id and status.visits_model in (None, model.id):
            return
        if status and status.pid == before.pid and status.refusals > before.refusals:
            refusal = f"The service refused model {model.id}: {status.model_error}"
            if before.model is None:
                raise EdgefaceError(refusal)
            # Left in place, the refused file would be all that the next boot finds.
            raise EdgefaceError(f"{refusal} Model {roll_back(path).id} is back in place.")
        time.sleep(0.1)
    raise EdgefaceError(
        f"Model {model.id} is installed at {path}, but the service has not loaded it after "
        f"{wait_s:g} s. On the door, run: {door.doctor}"
    )
