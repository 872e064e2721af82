"""The limits of age and size: the only reasons for which a door deletes a visit by itself."""

from contextlib import suppress

from edgeface.history.limits import read_limits, write_limits
from edgeface.history.session import UNDATED, Session
from edgeface.history.settings import VisitSettings

DAY_S = 86_400
SAVE_RUNNING_TIME_S = 3600.0  # a power cut delays expiry by at most this


def apply_limits(session: Session, device: str, own: VisitSettings) -> None:
    """Each visit has the age limit of its door. The folder has the largest of their sizes."""
    db = session.db
    if not session.names("1 LIMIT 1"):
        return
    doors, limits = read_limits(session.folder), own.limits
    in_use = {
        each: limits if each == device else doors.get(each or "") for each in _devices(session)
    }
    if doors.get(device) != limits:
        with suppress(OSError):  # a full disk must not keep old visits from making room
            write_limits(session.folder, doors | {device: limits})
            if not doors and in_use.keys() - {None, device}:
                return  # the file was lost, and the other doors have until next time to fill it in
    if session.time_is_sure:
        db.execute(
            "UPDATE visits SET stored_s = ? - (? - running_s) WHERE stored_s = ?",
            [session.now.wall_s, session.running_s, UNDATED],
        )
    is_due = session.rebooted or session.unsaved_s >= SAVE_RUNNING_TIME_S
    if session.clock_jumped or (is_due and not session.time_is_sure):
        session.save_running_time()
    # The visits of 0.1.0 name no door, and those of a backup may name one that never ran here.
    most_patient = max([limits, *filter(None, in_use.values())])
    for each, theirs in in_use.items():
        _expire(session, each, (theirs or most_patient)[0])
    _make_room(session, max(size for _, size in [limits, *filter(None, in_use.values())]))


def _devices(session: Session) -> list[str | None]:
    """Hops through the index: DISTINCT would read a row for every visit."""
    devices: list[str | None] = [None]
    query = "SELECT min(device) FROM visits WHERE device > ?"
    while device := session.db.execute(query, [devices[-1] or ""]).fetchone()[0]:
        devices.append(device)
    return devices


def _expire(session: Session, device: str | None, days: float) -> None:
    age_s = days * DAY_S
    old = set(session.names("device IS ? AND running_s < ?", device, session.running_s - age_s))
    if session.clock_may_age_visits:
        old.update(
            session.names("+device IS ? AND stored_s < ?", device, session.now.wall_s - age_s)
        )
    session.delete(sorted(old), f"older than {days:g} days", in_service=True)


def _make_room(session: Session, megabytes: float) -> None:
    excess_bytes = (
        session.db.execute("SELECT size_bytes FROM state").fetchone()[0] - megabytes * 1e6
    )
    oldest = []
    rows = session.db.execute("SELECT folder, size_bytes FROM visits ORDER BY stored_s, number")
    while excess_bytes > 0:
        name, size_bytes = rows.fetchone()
        oldest.append(name)
        excess_bytes -= size_bytes
    rows.close()
    session.delete(oldest, f"the oldest, over {megabytes:g} MB in all", in_service=True)
