import json
import random

import pytest

from edgeface.doctor import check_visits
from edgeface.history.drift import falling
from edgeface.model.file import load_model
from edgeface.settings.schema import Settings
from tests.history.doors import Door, model_of


def noticed(seed, weekly_means, spread=0.04):
    rng = random.Random(seed)
    days = [day for day in range(7 * len(weekly_means)) if rng.random() < 0.7]
    return bool(falling({day: rng.gauss(weekly_means[day // 7], spread) for day in days}, None))


@pytest.mark.parametrize(
    ("weekly_means", "at_least", "at_most"),
    [
        ([0.7] * 8, 0, 0.02),
        ([0.7] * 2, 0, 0.02),
        ([0.6, 0.65, 0.7, 0.75], 0, 0),
        ([0.7, 0.7, 0.55, 0.7], 0, 0.02),  # a week in a scarf
        ([0.75, 0.72, 0.69, 0.66, 0.63, 0.6], 0.9, 1),
    ],
)
def test_a_lasting_fall_is_noticed_and_noise_is_not(weekly_means, at_least, at_most):
    share = sum(noticed(seed, weekly_means) for seed in range(500)) / 500
    assert at_least <= share <= at_most


def test_a_child_who_outgrows_the_age_limit_is_noticed_until_trained_again(
    tmp_path, household, edgeface
):
    door = Door(tmp_path / "visits", max_age_days=14)
    door.recorder.use(load_model(household.model))
    for day in range(0, 120, 2):
        door.visit("Ada", score=0.75 - day / 1000, crops=1)  # too slow to see in two weeks
        door.visit("Ben", score=0.7, crops=0)
        door.clock.run(2)
    (drift,) = door.history.drift()
    assert len(door.kept()) <= 16
    assert (drift.name, round(drift.scores[0], 1), round(drift.scores[-1], 1)) == ("Ada", 0.7, 0.6)
    latest = [visit.id for visit in door.history.visits() if visit.name == "Ada"][:3]
    assert [visit.id for visit in drift.worth_adding] == latest

    (finding,) = check_visits(Settings(model=tmp_path / "m", visits={"enabled": True}))
    assert finding.state == "note" and "Ada scores lower week by week" in finding.text
    assert finding.text in edgeface("visits", "--folder", door.folder).stdout
    listed = json.loads(edgeface("visits", "--folder", door.folder, "--json").stdout)
    assert [each["worth_adding"] for each in listed["drift"]] == [latest]

    door.recorder.use(load_model(model_of(household, Ada=3, Ben=1)))
    assert door.history.drift() == []
