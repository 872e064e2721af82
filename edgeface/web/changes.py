"""The page's one way to change the household: check, ask about any doubts, and report."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from edgeface.errors import EdgefaceError
from edgeface.gallery.names import folder_for
from edgeface.household.edits import (
    Add,
    Doubt,
    Doubtful,
    DoubtKind,
    Edit,
    Effects,
    Learn,
    Skipped,
    Undo,
    Who,
)
from edgeface.household.photos import person_of
from edgeface.model.manifest import read_manifest
from edgeface.web import undo_offers
from edgeface.web.processes import TaskDied
from edgeface.web.replies import Notice, Onward, Prompt
from edgeface.web.request import ActionReply, PageRequest
from edgeface.web.routes import Routes
from edgeface.web.words import plain

MAX_LISTED = 3
QUESTIONS: dict[DoubtKind, tuple[str, str]] = {  # the title, and the button that agrees
    "looks-like": ("Who is this?", "This is somebody else"),
    "unlike": ("Is it the same person?", "It is the same person"),
    "was-a-stranger": ("Not a stranger after all?", "Learn the face"),
    "hides-a-member": ("Is this a stranger?", "It is a stranger"),
    "last-photo": ("Forget them?", "Forget them"),
    "no-weights": ("Go on without the weights?", "Go on without"),
}
NOT_RUNNING = "The door is not running, so this holds from its next start."
BAD_NAME = (
    "That name cannot be used. A name has up to 100 characters and no slash, begins with no dot,"
    " and is not one of the door's own words, such as “unknown”."
)

routes = Routes()


@dataclass(frozen=True)
class Change:
    """`report` says where to go afterwards, and what has happened."""

    edits: Sequence[Edit]
    report: Callable[[Effects], tuple[str, str]]
    undoable: bool = True
    check: Callable[[], object] = lambda: None  # raises Outdated
    agreed: Sequence[str] = ()
    owners_files: bool = False  # the owner knows the pictures by their names

    def make(self, request: PageRequest) -> ActionReply:
        site = request.site
        with site.changing:
            self.check()
            model = getattr(read_manifest(site.layout.model), "id", "")
            try:
                effects = site.people_task(
                    "change", edits=self.edits, agreed=self.agreed, undoable=self.undoable
                ).result(Effects)
            except Doubtful as doubtful:
                doubts = sorted(doubtful.doubts, key=lambda doubt: doubt.kind != "looks-like")
                return self._ask(doubts, request)
            except TaskDied:
                site.settle()
                raise
            address, text = self.report(effects)
        if effects.model != model and not effects.running_at:
            text += f" {NOT_RUNNING}"
        if effects.undo:
            undo_offers.offer(site.layout, request.token, effects.undo, text)
        lines = _remarks(effects, self.owners_files)
        return Onward(address, Notice(text, "warn" if lines else "good", lines, effects.undo))

    def _ask(self, doubts: list[Doubt], request: PageRequest) -> ActionReply:
        """All are answered before it is tried again, since that reads every photo."""
        if not doubts:
            return self.make(request)
        doubt, choices = doubts[0], dict[str, Callable[[PageRequest], ActionReply]]()
        title, agreeing = QUESTIONS.get(doubt.kind, ("Go on?", "Go on"))
        if doubt.kind == "looks-like" and doubt.person and (other := doubt.other):
            is_known = any(each.person.key == other.key for each in request.site.roster().members)
            who = Who(name=other.name, key=other.key if is_known else "")
            edits = [
                each.model_copy(update={"who": who})
                if isinstance(each, Add | Learn) and _is_about(each.who, doubt)
                else each
                for each in self.edits
            ]
            choices[f"Add them to {other.name}"] = replace(self, edits=edits).make
        if doubt.kind == "no-weights":
            choices["Get the weights"] = lambda _: Onward("settings#recognition")
        agreed = replace(self, agreed=[*self.agreed, doubt.id])
        choices[agreeing] = partial(agreed._ask, doubts[1:])
        about = [f"This is about {doubt.person.name}."] if doubt.person and self.edits[1:] else []
        return Prompt(title, plain(doubt.text), choices, about)


@routes.post("answer")
@routes.post("restore")
def answer(request: PageRequest) -> ActionReply:
    prompt = request.site.prompts.pop(request["held"], None)
    request.uploads = prompt.uploads if prompt else None
    if request["choice"] == "cancel":
        return request.back()
    if not prompt or (prompt.uploads and not prompt.uploads.exists()):
        raise EdgefaceError("That question is no longer open, so nothing was done. Try again.")
    choices = {str(number): each for number, each in enumerate(prompt.choices.values())}
    if not (chosen := choices.get(request["choice"] or "0")):
        raise EdgefaceError("There is no such answer.")
    return chosen(request)


@routes.post("undo")
def undo(request: PageRequest) -> ActionReply:
    edits = [Undo(id=request["change"])]
    return Change(edits, lambda _: (request.here, "Undone."), undoable=False).make(request)


def typed_person(request: PageRequest) -> Who:
    """A name that the form knew means that very person, whatever they are called by now."""
    if not (name := request["name"].strip()):
        raise EdgefaceError("Type a name.")
    try:
        person = person_of(folder_for(request.site.layout.uploads / "nobody", name).name)
    except EdgefaceError:
        raise EdgefaceError(BAD_NAME) from None
    keys = dict(each.partition(" ")[::2] for each in request.texts("known"))
    return Who(name=name, key=keys.get(person.id, ""))


def skipped_lines(skipped: Sequence[Skipped]) -> list[str]:
    """One for each reason, so that many of one kind hide no other."""
    by_reason = defaultdict(list)
    for each in skipped:
        by_reason[plain(each.reason)].append(each.file)
    lines = []
    for reason, files in by_reason.items():
        more = f" and {len(files) - MAX_LISTED} more" * (len(files) > MAX_LISTED)
        lines.append(f"Not used: {', '.join(files[:MAX_LISTED])}{more} ({reason}).")
    return lines


def require_learnt(effects: Effects) -> None:
    if not effects.photos_learnt:
        raise EdgefaceError(" ".join(["Nothing was added.", *skipped_lines(effects.skipped)]))


def _is_about(who: Who, doubt: Doubt) -> bool:
    assert doubt.person
    return who.key == doubt.person.key if who.key else person_of(who.name).id == doubt.person.id


def _remarks(effects: Effects, owners_files: bool) -> list[str]:
    remarks = {
        "The door would still miss them in most of these pictures. Add others, taken from the"
        " front.": effects.still_missed,
        "The disk is too full to note this, so a sync could bring them back.": effects.may_return,
        "The door learnt nothing new from these pictures.": effects.skipped
        and not (owners_files or effects.photos_learnt or effects.photos_deleted),
    }
    skipped = skipped_lines(effects.skipped) if owners_files else []
    return [text for text, holds in remarks.items() if holds] + skipped
