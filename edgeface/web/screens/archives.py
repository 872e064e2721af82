"""Zips in and out: the gallery, and backups."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path

from starlette.background import BackgroundTask
from starlette.responses import Response, StreamingResponse

from edgeface import supervisor
from edgeface.household.edits import Effects
from edgeface.household.words import counted, who_changed
from edgeface.web import uploads
from edgeface.web.changes import Change, require_learnt
from edgeface.web.processes import Task
from edgeface.web.replies import Notice, Onward, Prompt
from edgeface.web.request import ActionReply, PageRequest
from edgeface.web.results import CHUNK_BYTES, RestorePreview, UnpackedGallery
from edgeface.web.routes import Routes
from edgeface.web.words import door_title, label, plain

SWITCHES = {"True": "on", "False": "off"}

routes = Routes()


@routes.get("backup")
def backup(request: PageRequest) -> Response:
    return _download(request, "backups", "edgeface")


@routes.get("export-gallery")
def export_gallery(request: PageRequest) -> Response:
    return _download(request, "gallery_zip", "gallery")


@routes.post("import-gallery", limit=uploads.ARCHIVE)
def import_gallery(request: PageRequest) -> ActionReply:
    task = Task("gallery_zip").start("unpack", config=request.site.config, archive=_zip(request))
    unpacked = task.result(UnpackedGallery)

    def report(effects: Effects) -> tuple[str, str]:
        effects.skipped[:0] = unpacked.skipped
        require_learnt(effects)
        photos = counted(effects.photos_learnt, "photo")
        return "people", f"Imported {photos}. {who_changed(effects)}".strip()

    return Change(unpacked.edits, report, owners_files=True).make(request)


@routes.post("check-backup", limit=uploads.ARCHIVE)
def check_backup(request: PageRequest) -> ActionReply:
    site, archive = request.site, _zip(request)
    looking = Task("backups").start("preview", config=site.config, archive=archive)
    shown = looking.result(RestorePreview)
    removed = {each.id: each.name for door in shown.doors for each in door.effects.left_out}

    def restore(answer: PageRequest) -> ActionReply:
        with site.changing:
            task = Task("backups").start(
                "restore_as_shown",
                config=site.config,
                archive=archive,
                shown=shown,
                bring_back=answer.texts("option"),
            )
            done = task.result(str)
        fates = [
            f"{name} {'is back' if key in answer.texts('option') else 'stays out'}."
            for key, name in removed.items()
        ]
        lines = [*fates, *_left_to_do(shown)]
        for status in filter(None, (door.ask().status for door in site.doors)):
            if refusal := status.settings_error:
                lines.append(f"The door goes on with its old settings. {plain(refusal)}")
        return Onward("settings", Notice(f"Restored {done}.", "warn" if lines else "good", lines))

    text = f"It is whole, and holds {shown.contents}. No photo or visit here is lost."
    if shown.conflict:
        text += (
            f" It does not go together with what was done at the door. {plain(shown.conflict)}"
            " Replacing drops who was added, renamed and removed there."
        )
    return Prompt(
        "Restore this backup?",
        text,
        {"Replace and restore" if shown.conflict else "Restore": restore},
        [*_changes(shown), *_left_to_do(shown)],
        {key: f"Bring back {name}, who was removed here" for key, name in removed.items()},
        action="restore",
    )


def _changes(preview: RestorePreview) -> Iterator[str]:
    for door in preview.doors:
        at = f"{door_title(door.device)}: " * (len(preview.doors) > 1)
        yield from (at + line for line in door.lines)
        for key, *values in door.settings:
            old, new = (SWITCHES.get(each) or plain(each) for each in values)
            yield f"{at}{label(key)}: {old} becomes {new}."


def _left_to_do(preview: RestorePreview) -> Iterator[str]:
    for door in preview.doors:
        at = f"{door_title(door.device)}: " * (len(preview.doors) > 1)
        if door.to_fill_in:
            fields = ", ".join(map(label, door.to_fill_in))
            yield f"{at}A backup holds no passwords, so enter these again: {fields}."
        if door.is_new and not supervisor.in_a_container():
            yield f"{at}This door runs only once the installer has added it."


def _zip(request: PageRequest) -> Path:
    return request.hold("archive", "Choose a zip file.", uploads.ARCHIVE.size_bytes)[0]


def _download(request: PageRequest, module: str, name: str) -> Response:
    reading, writing = os.pipe()
    with suppress(AttributeError, OSError):  # only Linux can, and has a quota
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, CHUNK_BYTES)
    pipe = os.fdopen(reading, "rb")
    with os.fdopen(writing):
        task = Task(module, [writing])
    task.start("write_zip", config=request.site.config, descriptor=writing)
    if len(first := pipe.read(CHUNK_BYTES)) < CHUNK_BYTES:
        with pipe:
            task.result(object)  # while a failure can still be shown as one

    def content() -> Iterator[bytes]:
        yield first
        if not pipe.closed:
            yield from iter(lambda: pipe.read(CHUNK_BYTES), b"")
            task.result(object)  # a failure must not look like the end

    def clear_up() -> None:
        task.discard()
        pipe.close()

    headers = {"Content-Disposition": f'attachment; filename="{name}-{date.today()}.zip"'}
    return StreamingResponse(content(), 200, headers, "application/zip", BackgroundTask(clear_up))
