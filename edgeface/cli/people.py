import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edgeface.cli.model import Config, service_config
from edgeface.errors import EdgefaceError
from edgeface.terminal import printable

if TYPE_CHECKING:
    from edgeface.household.edits import Edit, Effects, Who
    from edgeface.household.household import Household

app = typer.Typer()
Name = Annotated[str, typer.Argument(metavar="NAME")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Go on in spite of any doubt.")]


@app.callback(invoke_without_command=True)
def people(
    context: typer.Context,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    config: Config = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", hidden=True)] = False,
) -> None:
    """List whom the door knows, or change that, while it runs or not."""
    context.obj = config
    if context.invoked_subcommand:
        return
    from edgeface.household.roster import as_lines, read_roster

    roster = read_roster(layout := _household(context, config).settled())
    if not roster.manifest and layout.model.exists():
        raise EdgefaceError(f"{layout.model} is damaged, or can be read only with sudo.")
    print(json.dumps(roster.as_json()) if as_json else "\n".join(map(printable, as_lines(roster))))


@app.command()
def add(
    context: typer.Context,
    name: Name,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", readable=False)],
    config: Config = None,
    yes: Yes = False,
) -> None:
    """Learn a new or known person from photos and videos. NAME may be strangers."""
    from edgeface.household.edits import Add

    inside = [each for file in files for each in (sorted(file.glob("[!.]*")) or [file])]
    _change(_household(context, config), Add(who=_who(name), files=inside), yes)


@app.command(context_settings={"allow_extra_args": True})
def learn(
    context: typer.Context,
    name: Name,
    visit: Annotated[
        list[str] | None, typer.Option(metavar="ID...", help="From `edgeface visits`.")
    ] = None,
    visitor: Annotated[
        str | None, typer.Option(metavar="ID", help="All visits of a returning stranger.")
    ] = None,
    config: Config = None,
    yes: Yes = False,
) -> None:
    """Give stored visits a name, and learn from their pictures. NAME may be strangers."""
    from edgeface.history.history import History, Selection
    from edgeface.household.edits import Learn

    if bool(visit) == bool(visitor) or (context.args and not visit):
        raise typer.BadParameter("Give either --visit ID... or --visitor ID.")
    household, ids = _household(context, config), [*(visit or []), *context.args]
    for folder in household.layout.visits if visitor else ():
        ids += [each.id for each in History(folder).visits(Selection(visitor=visitor), limit=None)]
    if not ids:
        raise EdgefaceError(printable(f"No stored visit is of the visitor {visitor}."))
    _change(household, Learn(who=_who(name), visits=list(dict.fromkeys(ids))), yes)


@app.command()
def rename(
    context: typer.Context,
    old: Annotated[str, typer.Argument(metavar="OLD")],
    new: Annotated[str, typer.Argument(metavar="NEW")],
    config: Config = None,
    yes: Yes = False,
) -> None:
    """Rename somebody, with their photos and visits."""
    from edgeface.household.edits import Rename

    _change(_household(context, config), Rename(who=_who(old), name=new), yes)


@app.command()
def merge(
    context: typer.Context,
    double: Annotated[str, typer.Argument(metavar="FROM")],
    into: Annotated[str, typer.Argument(metavar="INTO")],
    config: Config = None,
    yes: Yes = False,
) -> None:
    """Make one person of two names. INTO gets the faces, photos and visits of FROM."""
    from edgeface.household.edits import Merge

    _change(_household(context, config), Merge(who=_who(double), into=_who(into)), yes)


@app.command()
def remove(context: typer.Context, name: Name, config: Config = None, yes: Yes = False) -> None:
    """Erase somebody from all that edgeface keeps on this machine."""
    from edgeface.household.edits import Remove
    from edgeface.household.words import WHAT_STAYS, what_removal_takes

    household, edit = _household(context, config), Remove(who=_who(name))
    if asks := sys.stdin.isatty() and not yes:
        print(printable(what_removal_takes(household.preview(edit))), WHAT_STAYS, sep="\n")
        typer.confirm("It cannot be undone. Go on?", abort=True)
    _change(household, edit, yes)
    if not asks:
        print(WHAT_STAYS)


def _change(household: "Household", edit: "Edit", yes: bool) -> None:
    from edgeface.household.edits import EVERY_DOUBT, Add, Doubtful, Learn

    agreed = set(EVERY_DOUBT) if yes else set[str]()
    while True:
        try:
            return _report(household.change(edit, agreed=agreed))
        except Doubtful as doubtful:
            doubt = doubtful.doubts[0]
            if not sys.stdin.isatty():
                remedy = "Nothing was changed. To go on all the same, add --yes."
                raise EdgefaceError(printable(f"{doubtful} {remedy}")) from None
        print(printable(doubt.text))
        can_redirect = doubt.kind == "looks-like" and doubt.other and isinstance(edit, Add | Learn)
        if can_redirect and doubt.other and typer.confirm(printable(f"Is it {doubt.other.name}?")):
            edit = edit.model_copy(update={"who": _who(doubt.other.name)})
        else:
            typer.confirm("Go on as you asked?", abort=True)
            agreed.add(doubt.id)


def _report(effects: "Effects") -> None:
    from edgeface.household.words import what_happened

    for each in effects.skipped:
        print(printable(f"Skipped {each.file}: {each.reason}."))
    doors = ", ".join(effects.running_at)
    where = (
        f"In use at {doors}." if doors else "No door is running; it applies from the next start."
    )
    print(printable(f"{what_happened(effects) or 'Nothing has changed.'} {where}"))


def _household(context: typer.Context, config: Path | None) -> "Household":
    from edgeface.control.board import household_of

    if not (config := config or context.obj or service_config()):
        raise EdgefaceError("No door is installed here. Name its settings with --config FILE.")
    return household_of(config)


def _who(name: str) -> "Who":
    from edgeface.household.edits import Who

    return Who(name=name)
