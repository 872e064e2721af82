"""The figures, as Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from lab.benchmark.runs import Run
from lab.tables import table

Row = tuple[str, ...]
RUN_COLUMNS = ("Scene", "Program", "CPU", "Peak memory", "Named", "Wrong names", "Time to name")
LEGEND = """\
CPU is the whole process's, start-up included. "Named" counts members' visits. A peer gives a name
for every frame, so its wrong names are frames, while edgeface's are visits. "Time to name" is the
median from arrival, on the clip's clock: it leaves out a slow program's falling behind."""


@dataclass
class Report:
    notes: list[str] = field(default_factory=list)
    _targets: list[Row] = field(default_factory=list)
    _runs: list[Row] = field(default_factory=list)
    _tables: list[str] = field(default_factory=list)

    def target(
        self,
        what: str,
        value: float,
        unit: str = "x",
        at_least: float | None = None,
        at_most: float | None = None,
    ) -> None:
        goal = met = "-"
        if at_least:
            goal, met = f"at least {at_least}{unit}", "yes" if value >= at_least else "**no**"
        if at_most:
            goal, met = f"at most {at_most}{unit}", "yes" if value <= at_most else "**no**"
        self._targets.append((what, f"{value:.3g}{unit}", goal, met))

    def run(self, scene: str, program: str, run: Run, decisions: Row) -> None:
        cost = f"{run.cpu_s:.2f} s", f"{run.peak_mb:.0f} MB"
        self._runs.append((scene, program, *cost, *decisions))

    def stages(self, what: str, run: Run) -> None:
        stages = run.stages | {"exit": (run.cpu_s - sum(s for s, _ in run.stages.values()), 0)}
        rows = [
            (stage, f"{cpu_s:.2f} s", f"{cpu_s / run.cpu_s:.0%}", str(calls or "-"))
            for stage, (cpu_s, calls) in sorted(stages.items(), key=lambda item: -item[1][0])
        ]
        self.table(f"Stages: {what}", ("Stage", "CPU", "Share", "Calls"), rows)

    def table(self, title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        self._tables += [f"## {title}", table(header, rows)]

    def __str__(self) -> str:
        parts = ["# edgeface benchmark", *self.notes]
        if self._targets:
            parts += ["## Targets", table(("Figure", "Measured", "Target", "Met"), self._targets)]
        if self._runs:
            parts += ["## Runs", table(RUN_COLUMNS, self._runs), LEGEND]
        return "\n\n".join(parts + self._tables)
