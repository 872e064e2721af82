"""The open-set rates of Szasz-Toth 2008, for frame, progressive and video decisions."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from edgeface.evaluation.decisions import Answer, Decision, Trial
from edgeface.evaluation.metrics import NEVER, Point, Rate, Roc, crossing, rate, wilson

UNNAMED: tuple[Answer, ...] = ("stranger", "unsure", "no usable face")
# Each rate's population, members or strangers, and the answers that count towards it.
RATES: dict[str, tuple[bool, tuple[Answer, ...]]] = {
    "ccr": (True, ("right name",)),
    "frr": (True, UNNAMED),
    "fcr": (True, ("wrong name",)),
    "far": (False, ("wrong name",)),
    "crr": (False, UNNAMED),
}
BISECTIONS = 10


@dataclass(frozen=True)
class Tally:
    decisions: list[Decision]
    eer: float | None = None

    def of(self, member: bool) -> list[Decision]:
        return [each for each in self.decisions if each.member == member]

    def answers(self, member: bool) -> Counter[Answer]:
        return Counter(each.answer for each in self.of(member))

    def rate(self, name: str) -> Rate | None:
        """The members are given, and their visits vary. But a stranger's face is one draw."""
        member, answers = RATES[name]
        tried = self.of(member)
        sources = [each.recording if member else each.person for each in tried]
        return rate((each.answer in answers for each in tried), sources) if tried else None

    @property
    def eer_interval(self) -> tuple[float, float] | None:
        """Approximate: that of a rate of this size, on the smaller of the two populations."""
        ccr, far = self.rate("ccr"), self.rate("far")
        if self.eer is None or not ccr or not far:
            return None
        return wilson(self.eer, min(ccr.independent, far.independent))

    @property
    def roc(self) -> Roc | None:
        """Of frame decisions."""
        genuine, impostor = ([each.roc_score for each in self.of(side)] for side in (True, False))
        return Roc.of(genuine, impostor) if genuine and impostor else None


def frame_tally(decisions: list[Decision]) -> Tally:
    roc = Tally(decisions).roc
    return Tally(decisions, roc.eer if roc else None)


def tallies(trials: list[Trial]) -> dict[str, Tally]:
    frames = frame_tally([each for trial in trials for each in trial.frames()])
    visits = [trial for trial in trials if trial.is_visit]
    margins = [each.margin for each in frames.decisions if each.margin > NEVER] or [0.0]
    span = (max(margins) + 1, min(margins) - 1)

    @cache
    def courses(extra_deviations: float) -> list[list[Decision]]:
        return [visit.progressive(extra_deviations) for visit in visits]

    def progressive(extra_deviations: float) -> list[Decision]:
        return [each for course in courses(extra_deviations) for each in course]

    def video(extra_deviations: float) -> list[Decision]:
        return [course[-1] for course in courses(extra_deviations)]

    return {
        "frame": frames,
        "progressive": Tally(progressive(0.0), _fused_eer(progressive, *span)),
        "video": Tally(video(0.0), _fused_eer(video, *span)),
    }


def _fused_eer(
    decide: Callable[[float], list[Decision]], strict: float, loose: float
) -> float | None:
    """Fusion has no single score to sort by, so it is run again at each threshold tried."""

    def errors(extra_deviations: float) -> Point:
        tally = Tally(decide(extra_deviations))
        members, strangers = tally.answers(True), tally.answers(False)
        missed = 1 - members["right name"] / members.total()
        return Point(strangers["wrong name"] / strangers.total(), missed)

    if len({each.member for each in decide(0.0)}) < 2:
        return None
    least_missed = errors(loose).missed
    for _ in range(BISECTIONS):
        point = errors(middle := (strict + loose) / 2)
        least_missed = min(least_missed, point.missed)
        strict, loose = (strict, middle) if point.far >= point.missed else (middle, loose)
    point = errors(loose)
    return crossing(errors(strict), point) if point.far >= point.missed else least_missed


def by_frame(trials: list[Trial], frames: int) -> list[Tally]:
    """Had each visit ended at its first frame, its second, and so on, or else at its last."""
    courses = [trial.progressive() for trial in trials if trial.is_visit]
    longest = min(frames, max(map(len, courses), default=0))
    return [Tally([course[: number + 1][-1] for course in courses]) for number in range(longest)]
