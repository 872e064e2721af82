"""What a restore would do. Where things go is for this machine to say, never for the archive."""

import math
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from edgeface.backup.settings import SettingChange, changes, with_own_connections
from edgeface.backup.verify import Backup, SavedDoor
from edgeface.control.board import household_of
from edgeface.control.channel import Question, ask
from edgeface.control.instances import on_this_board
from edgeface.errors import EdgefaceError
from edgeface.files import check_own, nearest_existing
from edgeface.history.history import History
from edgeface.history.limits import read_limits
from edgeface.history.settings import MAX_MEGABYTES
from edgeface.household.edits import Effects, Install
from edgeface.household.household import Household
from edgeface.household.words import who_changed
from edgeface.model.file import check_replaceable
from edgeface.model.manifest import read_manifest
from edgeface.model.person import Person
from edgeface.settings.file import salvage_settings
from edgeface.settings.schema import SERVICE_CONFIG, SERVICE_MODEL, Settings

BYTES_BESIDE_A_VISIT = 30_000  # whole blocks, and its share of the index


@dataclass(frozen=True)
class DoorPlan:
    saved: SavedDoor
    config: Path | None
    settings: Settings  # its model and its folder of visits are the targets
    rewrites_settings: bool
    setting_changes: list[SettingChange]
    to_fill_in: list[str]
    gallery: Path
    install: Install | None
    effects: Effects  # of installing its model, with nobody brought back
    mends_settings: bool

    @property
    def household(self) -> Household:
        return household_of(self.config, self.settings)

    def lines(self) -> list[str]:
        """All that changes, but for the single settings."""
        in_use = read_manifest(self.settings.model) if self.install else None
        replaces_model = bool(in_use and in_use.id != self.effects.model)
        people = who_changed(self.effects.model_copy(update={"left_out": []}))
        return [
            *["The backup's model takes the place of the door's."] * replaces_model,
            *filter(None, [people]),
            *["The settings are damaged. Their bad lines are dropped."] * self.mends_settings,
        ]


@dataclass(frozen=True)
class RestorePlan:
    """Making one changes nothing."""

    doors: list[DoorPlan]

    @property
    def removed_here(self) -> list[Person]:
        """The backup has them, but they were removed since. Each comes back only if asked for."""
        return [person for door in self.doors for person in door.effects.left_out]

    def lines(self) -> list[str]:
        lines = []
        for door in self.doors:
            at = f"{door.settings.device}: " * (len(self.doors) > 1)
            lines += [at + line for line in door.lines()]
            lines += [f"{at}{key}: {old} becomes {new}" for key, old, new in door.setting_changes]
        return lines


def plan_restore(
    backup: Backup,
    config: Path | None,
    model: Path | None = None,
    gallery: Path | None = None,
    replace: bool = False,
) -> RestorePlan:
    """With no `config`, the backup's settings and its further doors are passed over."""
    saved, *others = backup.doors
    if config and others:
        config = min(on_this_board(config), key=lambda door: door.name).config
    first = _plan_door(saved, config, model, gallery, replace)
    doors = [first]
    for other in others if config else ():
        assert config
        file = config.with_name(f"{other.name}.yaml")
        doors.append(_plan_door(other, file, None, None, replace, first))
    _check_space(doors)
    return RestorePlan(doors)


def _plan_door(
    saved: SavedDoor,
    config: Path | None,
    model: Path | None,
    gallery: Path | None,
    replace: bool,
    first: DoorPlan | None = None,
) -> DoorPlan:
    current, is_whole = _current_settings(config) if config else (None, True)
    settings, to_fill_in = current or Settings(), list[str]()
    theirs = saved.settings(config.parent) if config else None
    if config and theirs:
        places = current if current and (is_whole or "model" in current.model_fields_set) else None
        answer = ask(config, Question(ask="status"))
        settings, to_fill_in = with_own_connections(
            theirs, saved.secrets_left_out, settings, answer.status if answer else None
        )
        settings = _placed(settings, places, config, first)
    if model:
        settings = settings.model_copy(update={"model": model.absolute()})
    if theirs:
        shares_visits = first and first.settings.visits_folder == settings.visits_folder
        coming = (first.saved if first and shares_visits else saved).visit_sizes()
        settings = _with_the_longer_retention(settings, current, is_whole, coming)
    if saved.models and not (current and current.model == settings.model):
        check_replaceable(settings.model)
    gallery = gallery or settings.layout.gallery
    if saved.gallery and gallery.exists():
        _check_gallery(gallery.resolve(), [settings.model, settings.visits_folder, config, Path()])
    install, effects = saved.install(replace), Effects()
    if install and settings.model.parent.is_dir():
        effects = household_of(config, settings).preview(install)
    rewrites = bool(theirs) and (settings != current or not is_whole)
    listed = list(changes(current or Settings(), settings)) if rewrites else []
    mends = rewrites and not is_whole
    return DoorPlan(
        saved, config, settings, rewrites, listed, to_fill_in, gallery, install, effects, mends
    )


def _current_settings(config: Path) -> tuple[Settings | None, bool]:
    """What can be read of them, and whether that is all. Damage may be the reason for restoring."""
    if not config.exists():
        return None, True
    settings, is_whole = salvage_settings(config, Settings)
    if not is_whole and config != SERVICE_CONFIG:
        key = re.compile(rf"^({'|'.join(Settings.model_fields)}):".encode(), re.MULTILINE)
        check_own(config, "a settings file", key.search)
    return settings, is_whole


def _placed(
    saved: Settings, current: Settings | None, config: Path, first: DoorPlan | None
) -> Settings:
    """A backup may choose only among the places beside its settings."""
    folder = config.absolute().parent

    def is_below(path: Path | None) -> bool:
        return path is not None and folder.resolve() in path.resolve().parents

    model = SERVICE_MODEL if config == SERVICE_CONFIG else folder / SERVICE_MODEL.name
    visits = saved.visits.folder if is_below(saved.visits.folder) else None
    if first and (its_own := first.saved.settings(folder)):
        apart = first.settings.model.parent / config.stem
        model = first.settings.model if saved.model == its_own.model else apart / model.name
        if saved.visits_folder == its_own.visits_folder and model != first.settings.model:
            visits = first.settings.visits_folder
        elif saved.visits.folder == its_own.visits.folder:
            visits = first.settings.visits.folder
    if current:
        model, visits = current.model, current.visits.folder
    elif is_below(saved.model) and model != (first and first.settings.model):
        model = saved.model
    return saved.model_copy(
        update={"model": model, "visits": dict(saved.visits) | {"folder": visits}}
    )


def _with_the_longer_retention(
    settings: Settings, current: Settings | None, is_whole: bool, saved_bytes: dict[str, int]
) -> Settings:
    """And with room for the visits of both, or the door would delete some at once."""
    folder = settings.visits_folder
    limits = [each.visits.limits for each in (settings, current) if each]
    size_bytes = History(folder).size_bytes()  # first: an index of 0.2 still holds the limits
    if not (current and is_whole and "visits" in current.model_fields_set):
        limits += read_limits(folder).values()  # as the door last applied them
    days, megabytes = map(max, zip(*limits, strict=True))
    coming = [size for name, size in saved_bytes.items() if not (folder / name).exists()]
    size_bytes += sum(coming) + len(coming) * BYTES_BESIDE_A_VISIT
    if coming and size_bytes > megabytes * 1e6:
        megabytes = min(math.ceil(size_bytes / 1e6), MAX_MEGABYTES)
    visits = dict(settings.visits) | {"max_age_days": days, "max_megabytes": megabytes}
    return settings.model_copy(update={"visits": visits})


def _check_gallery(gallery: Path, others: list[Path | None]) -> None:
    if not gallery.is_dir() or any(
        each and each.resolve().is_relative_to(gallery) for each in others
    ):
        raise EdgefaceError(f"{gallery} is not a folder for a gallery alone. Name another.")


def _check_space(doors: list[DoorPlan]) -> None:
    needed: dict[int, int] = {}
    for door in doors:
        settings = door.settings
        targets = {
            "model": settings.model,
            "visits/": settings.visits_folder,
            "gallery/": door.gallery,
        }
        for part, target in targets.items():
            disk = (place := nearest_existing(target)).stat().st_dev
            needed[disk] = needed.get(disk, 0) + door.saved.size_bytes(part)
            if needed[disk] > shutil.disk_usage(place).free:
                megabytes = needed[disk] / 1e6
                raise EdgefaceError(f"{place} needs {megabytes:.0f} MB free to restore this.")
