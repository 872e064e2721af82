"""The laptop's end: the same request to each door in turn, and one result for each."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from slugify import slugify

from edgeface.errors import EdgefaceError
from edgeface.files import draft_folder, remove_stale_drafts
from edgeface.history.stored import StoredVisit, read_visit, write_visit
from edgeface.remote.messages import MayRemove, Request
from edgeface.remote.ssh import NeedsConsent, Ssh

LEDGER = ".pulled"  # so that a visit that was moved or deleted does not come back
GROUP = "_returning_"


@dataclass(frozen=True)
class HostResult:
    host: str
    ok: bool
    text: str

    def __str__(self) -> str:
        text = "".join(letter if letter.isprintable() else " " for letter in self.text)
        return f"{self.host}: {'ok' if self.ok else 'FAILED'}: {text}"


def sync(
    model: Path | None,
    hosts: Iterable[str],
    ssh: Ssh,
    erase_previous: bool,
    wait_s: float,
    may_remove: MayRemove = "some",
    agrees: Callable[[str], bool] = lambda question: False,
    replace: bool = False,
) -> Iterator[HostResult]:
    """Install `model` on each door. With None, roll each door back.

    Where that would remove more people than `may_remove`, it goes on only if the owner `agrees`.
    """
    data = b""
    if model is not None:
        from edgeface.model.file import load_model  # OpenCV is slow to load, and `pull` needs none

        load_model(model)  # a damaged file fails here, before any door is touched
        data = model.read_bytes()
    request = Request(
        action="rollback" if model is None else "install",
        model_name=ascii(model.name) if model else "",
        model_bytes=len(data),
        erase_previous=erase_previous,
        may_remove=may_remove,
        replace=replace,
        wait_s=wait_s,
    )

    def sync_with(host: str) -> str:
        try:
            return [*ssh.ask(host, request, data)][-1].text
        except NeedsConsent as removal:
            erasing = " Their photos and visits there would be erased." * erase_previous
            if not agrees(f"{host}: {removal}{erasing}"):
                remedy = "Nothing was changed. If you mean it, add --yes."
                raise EdgefaceError(f"{removal} {remedy}") from None
        agreed = request.model_copy(update={"may_remove": "everybody"})
        return [*ssh.ask(host, agreed, data)][-1].text

    return _on_each(hosts, sync_with)


def pull(hosts: Iterable[str], ssh: Ssh, folder: Path) -> Iterator[HostResult]:
    """Fetch the visits that `folder` has not had yet. The doors keep their copies."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / LEDGER).touch(mode=0o600)
    return _on_each(hosts, lambda host: _pull_from(host, ssh, folder))


def _pull_from(host: str, ssh: Ssh, folder: Path) -> str:
    known = frozenset((folder / LEDGER).read_text().split())
    arrived: list[tuple[Path, StoredVisit]] = []
    remove_stale_drafts(folder)
    with draft_folder(folder) as draft, (folder / LEDGER).open("a", buffering=1) as ledger:
        try:
            for reply in ssh.ask(host, Request(action="pull", known_visits=known)):
                if reply.visit is not None:
                    staged = draft / str(len(arrived))
                    write_visit(staged, reply.visit, reply.jpegs, durable=False)
                    arrived.append((staged, reply.visit))
        finally:
            if arrived:
                os.sync()  # once, since waiting for each file takes several times as long
            for staged, visit in arrived:
                if not (place := _place(folder, host, visit)).exists():
                    place.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    staged.rename(place)
                print(visit.id, file=ledger)
    _gather_visitors(folder / "stranger")
    outcomes = Counter(visit.outcome for _, visit in arrived)
    counts = ", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items()))
    return f"New visits: {counts or 'none'}. {reply.text}".strip()


def _place(folder: Path, host: str, visit: StoredVisit) -> Path:
    """The name is unique, so that moving the folder into a gallery overwrites nothing."""
    door = slugify(host.rpartition("@")[2], max_length=40)
    name = f"{visit.time.astimezone():%Y-%m-%d_%H%M%S}_{door}_{visit.id[-8:]}"
    return folder / visit.outcome / (visit.person or "") / name


def _gather_visitors(strangers: Path) -> None:
    """A returning stranger's visits go into one folder, with any that an earlier pull left here."""
    loose, groups = defaultdict(list), {}
    for place in sorted(strangers.glob("[!.]*/")):
        if GROUP in place.name:
            groups[place.name.partition(GROUP)[2]] = place
        elif (visit := read_visit(place)) and visit.visitor:
            loose[visit.visitor].append(place)
    for visitor, places in loose.items():
        if visitor in groups or len(places) > 1:
            # Named by its first visit, so that a later one can be moved in beside it.
            group = groups.get(visitor, strangers / f"{places[0].name[:17]}{GROUP}{visitor}")
            group.mkdir(mode=0o700, exist_ok=True)
            for place in places:
                if not (group / place.name).exists():
                    place.rename(group / place.name)


def _on_each(hosts: Iterable[str], job: Callable[[str], str]) -> Iterator[HostResult]:
    for host in hosts:  # in turn, since ssh may ask for a password or about a host key
        try:
            yield HostResult(host, True, job(host))
        except EdgefaceError as error:
            yield HostResult(host, False, str(error))
