"""The benchmark's instruments. No test here depends on how fast anything is."""

import pkgutil
import re
import subprocess
import sys

import pytest

from lab import needs
from lab.benchmark import runs, stages
from lab.benchmark.report import Report

BENCHMARK = needs.ROOT / "scripts/benchmark"


def test_every_timed_stage_exists():
    for command in stages.STAGES.values():
        for target in (target for targets in command.values() for target in targets):
            assert callable(pkgutil.resolve_name(f"edgeface.{target}"))


def test_peak_memory_is_the_program_s_own_and_not_its_parent_s():
    _ballast = b"x" * 200_000_000
    small, large = (
        runs.run(sys.executable, "-S", "-c", f"b'x' * {size}") for size in (1, 100_000_000)
    )
    assert small.peak_mb < 30
    assert 100 < large.peak_mb < 130


def test_names_are_judged_against_who_was_there():
    truth = [
        {"person": person, "start_s": start_s, "end_s": start_s + 4}
        for person, start_s in (("Zoë", 10), (None, 20), ("Ben", 30))
    ]
    records = [
        {"event_type": "recognized", "name": name, "source_time_s": time_s}
        for name, time_s in (("Zoe\u0308", 10.5), ("Zoë", 11), ("Ben", 21), ("Zoë", 31))
    ]
    assert runs.decisions(records, truth) == ("1 of 2", "2", "0.50 s")


def test_a_missed_target_is_marked():
    report = Report()
    report.target("speed", 11.9, at_least=12)
    report.target("memory", 199, " MB", at_most=200)
    assert "| speed | 11.9x | at least 12x | **no** |" in str(report)
    assert "| memory | 199 MB | at most 200 MB | yes |" in str(report)


def test_an_owner_can_start_it_from_anywhere(tmp_path):
    command = [sys.executable, BENCHMARK, "--help"]
    assert "--gallery" in subprocess.check_output(command, cwd=tmp_path, text=True)


@pytest.mark.slow
def test_a_short_run_of_every_scenario(shared, tmp_path):
    needs.program("ffmpeg")
    short = ("--orl", "--seconds", "9", "--training-scale", "0.005", "--work", tmp_path)
    report = subprocess.check_output(
        [sys.executable, BENCHMARK, *short, "--stored-visits=500"], text=True
    )
    assert len(re.findall(r"\| at (?:least|most) ", report)) == 21
    assert re.search(r"\| door \| edgeface sface \|.*\| 1 of 1 \| 0 \|", report)
    assert "face_recognition was skipped" in report
