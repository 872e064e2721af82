"""The results in an owner's words, for both the terminal and the report."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from edgeface.evaluation.dataset import RegisteredPipeline
from edgeface.evaluation.decisions import MIN_VISIT_FRAMES, Decision
from edgeface.evaluation.evaluate import Evaluation
from edgeface.evaluation.metrics import NEVER, Rate
from edgeface.evaluation.open_set import RATES, Tally
from edgeface.evaluation.verification import Verification
from edgeface.gallery.reader import shown
from edgeface.household.words import counted
from edgeface.model.person import Person

STRANGERS_FOR_ONE_PERCENT = 381  # the fewest whose interval, with none named, ends below 1%
MANY_WITHOUT_FACE = 0.25
MISTAKES_OF_A_KIND = 8
MEANINGS = {
    "ccr": "members named",
    "frr": "members not named",
    "fcr": "members misnamed",
    "far": "strangers named",
    "crr": "strangers not named",
}


class Table(NamedTuple):
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]


@dataclass(frozen=True)
class Mistake:
    decision: Decision
    file: str
    what: str


def percent(share: float) -> str:
    return f"{share:.2%}" if 0 < min(share, 1 - share) < 0.001 else f"{share:.1%}"


def with_interval(share: float, interval: tuple[float, float]) -> str:
    return f"{percent(share)} ({percent(interval[0])[:-1]}-{percent(interval[1])[:-1]})"


def described(rate: Rate | None) -> str:
    return f"{with_interval(rate.value, rate.interval)}, {rate.hits}/{rate.total}" if rate else "-"


def setting(result: Evaluation) -> str:
    subjects, recipe = result.dataset.subjects, result.dataset.pipeline.recipe
    options, members = result.options, sum(subject.member for subject in subjects)
    return (
        f"Recipe {recipe.name}, strictness {options.strictness}, seed {options.seed}: "
        f"{counted(members, 'member')}, {counted(len(subjects) - members, 'other')}, "
        f"{counted(sum(len(subject.shots) for subject in subjects), 'picture')}."
    )


def strangers_tested(result: Evaluation) -> int:
    """Somebody whose face was never scored says nothing about the thresholds."""
    return len({each.person for each in result.tallies["frame"].of(False) if each.margin > NEVER})


def headlines(result: Evaluation) -> list[str]:
    frames, lines = result.tallies["frame"], []
    ccr, fcr, far = (frames.rate(name) for name in ("ccr", "fcr", "far"))
    if ccr and fcr:
        lines.append(
            f"Members got their own name in {ccr.hits} of {counted(ccr.total, 'picture')} "
            f"({percent(ccr.value)}), and somebody else's in {fcr.hits or 'none'}."
        )
    if far:
        people = len({each.person for each in frames.of(False)})
        lines.append(
            f"Strangers got a member's name in {far.hits} of {counted(far.total, 'picture')} "
            f"({percent(far.value)}), of {counted(people, 'person', 'people')}."
        )
    return lines


def cautions(result: Evaluation) -> list[str]:
    frames, notes = result.tallies["frame"], []
    strangers, far = strangers_tested(result), frames.rate("far")
    if not (strangers and far):
        notes.append(
            "Too few strangers: none could be tested, so nothing is known about naming them. "
            "Add photos of other people to the folder 'strangers'."
        )
    elif strangers < STRANGERS_FOR_ONE_PERCENT:
        notes.append(
            f"Too few strangers to support a rate below {percent(far.interval[1])}: "
            f"{strangers} tested, and it takes {STRANGERS_FOR_ONE_PERCENT} to show 1%. "
            "Add photos of other people to the folder 'strangers'."
        )
    if any(trial.subject.member and not trial.member for trial in result.trials):
        notes.append("Each member also played a stranger, to a model trained without them.")
    if not result.tallies["video"].decisions:
        notes.append(
            "Progressive and video decisions were not measured: they need videos, or subfolders "
            f"of {MIN_VISIT_FRAMES} pictures or more. The door decides on several frames."
        )
    members = [subject for subject in result.dataset.subjects if subject.member]
    halved = [each.person for each in members if len(each.takes) == 1 and len(each.shots) > 1]
    if halved:
        notes.append(
            f"Only one recording, so its halves trained and tested, which flatters the result: "
            f"{_names(halved)}. Record again on another day."
        )
    if untested := [subject.person for subject in members if len(subject.shots) == 1]:
        notes.append(f"Only one picture, so not tested as a member: {_names(untested)}.")
    if unenrolled := {
        trial.subject.person: None
        for trial in result.trials
        if trial.member and not (trial.model and trial.subject.person in trial.model.people)
    }:
        notes.append(
            "No usable face was left to train on in some rounds, which count as failures: "
            f"{_names(list(unenrolled))}. `edgeface train` lists the photos it rejects, and why."
        )
    faceless = sum(each.answer == "no usable face" for each in frames.decisions)
    registered = isinstance(result.dataset.pipeline, RegisteredPipeline)
    if faceless > MANY_WITHOUT_FACE * len(frames.decisions) and not registered:
        notes.append(
            f"{faceless / len(frames.decisions):.0%} of the tests had no usable face. If the "
            "pictures are faces that are already cut out and aligned, add --registered."
        )
    if result.search:
        best = result.search.best
        notes.append(
            f"The grid search chose --svm-c {best.svm_c:g} --svm-gamma {best.svm_gamma:g} on "
            f"{len(result.search.subjects)} other people, who are in none of these results."
        )
    return notes


def _names(people: list[Person], most: int = 5) -> str:
    names = ", ".join(person.name for person in people[:most])
    return names if len(people) <= most else f"{names} and {len(people) - most} more"


def rates_table(result: Evaluation) -> Table:
    measured = {kind: tally for kind, tally in result.tallies.items() if tally.decisions}
    rows = [
        (f"{name.upper()}, {MEANINGS[name]}", *(described(t.rate(name)) for t in measured.values()))
        for name in RATES
    ]
    rows.append(("EER, equal error", *map(_eer, measured.values())))
    return Table(("Rate (95% interval), count", *map(str.capitalize, measured)), rows)


def _eer(tally: Tally) -> str:
    interval = tally.eer_interval
    return with_interval(tally.eer, interval) if tally.eer is not None and interval else "-"


def by_person(result: Evaluation) -> dict[Person, Tally]:
    decisions = defaultdict(list)
    for each in result.tallies["frame"].decisions:
        decisions[each.person].append(each)
    members = (subject.person for subject in result.dataset.subjects if subject.member)
    return {person: Tally(decisions[person]) for person in members}


def names_given_away(result: Evaluation) -> Counter[Person | None]:
    decisions = result.tallies["frame"].decisions
    return Counter(each.closest for each in decisions if each.answer == "wrong name")


def people_table(result: Evaluation) -> Table:
    given_away, rows = names_given_away(result), []
    for person, tally in by_person(result).items():
        own = tally.answers(True)
        named = f"{own['right name']} of {own.total()}" if own else "not tested"
        failures = (own["wrong name"], own["stranger"], own["unsure"], own["no usable face"])
        rows.append((person.name, named, *map(str, (*failures, given_away[person]))))
    failed = ("Misnamed", "Called a stranger", "Unsure", "No usable face")
    return Table(("Person", "Named", *failed, "Name given to others"), rows)


def verification_table(result: Verification) -> Table:
    split = result.split
    clients = len(split.training)
    impostors = (len(split.evaluation) - clients, len(split.test) - clients)
    rows: list[tuple[str, ...]] = [
        ("Clients / evaluation / test impostors", "{} / {} / {}".format(clients, *impostors)),
        ("EER on the evaluation set", f"{percent(result.evaluation_eer)}"),
        ("Its threshold, in deviations", f"{result.threshold:.2f}"),
        ("False acceptance on the test set", described(result.fa)),
        ("False rejection on the test set", described(result.fr)),
        ("Mean error", percent(result.mean_error)),
        *((f"Rank-{rank} error", described(rate)) for rank, rate in result.rank_errors.items()),
    ]
    return Table(("Lausanne protocol", ""), rows)


def worst_mistakes(result: Evaluation) -> dict[str, list[Mistake]]:
    """In order of harm, and one a recording, so that a single video cannot fill the list."""
    frames = result.tallies["frame"]
    closest_first = sorted(frames.decisions, key=lambda each: -each.margin)
    missed = [each for each in closest_first[::-1] if each.member]
    kinds = {
        "Wrong names": [each for each in closest_first if each.answer == "wrong name"],
        "Members called strangers": [each for each in missed if each.answer == "stranger"],
        "Members left unsure": [each for each in missed if each.answer == "unsure"],
        "Members with no usable face": [each for each in missed if each.answer == "no usable face"],
        "Strangers who came closest, and were not named": [
            each
            for each in closest_first
            if not each.member and each.answer != "wrong name" and each.margin > NEVER
        ],
    }
    mistakes = {}
    for kind, decisions in kinds.items():
        firsts: dict[object, Decision] = {}
        for each in decisions:
            firsts.setdefault(each.recording, each)
        if worst := list(firsts.values())[:MISTAKES_OF_A_KIND]:
            mistakes[kind] = [_mistake(each, result) for each in worst]
    return mistakes


def _mistake(decision: Decision, result: Evaluation) -> Mistake:
    shot, closest = decision.shot, decision.closest
    assert shot is not None
    facts = [shot.quality.problem] if shot.quality.problem else []
    if closest:
        side = "above" if decision.margin >= 0 else "below"
        facts.insert(0, f"{abs(decision.margin):.1f} {side} the threshold of {closest.name}")
    if len(shot.sightings) > 1:
        facts.append(f"one of {len(shot.sightings)} faces")
    file = shown(shot.file, result.dataset.root) + (f" at {shot.time_s:.1f} s" * bool(shot.time_s))
    return Mistake(decision, file, "; ".join(facts))
