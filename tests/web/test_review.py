"""Visits of which the door was not sure, and the times when it could not see."""

import json
from datetime import UTC, datetime, timedelta

from edgeface.history.gaps import GapLog, StateChange
from edgeface.history.stored import Closest
from edgeface.model.file import load_model
from lab.rig.browser import press, sees
from tests.web.house import crops_of
from tests.web.test_rules import phone


def unsure(house, member, usefulness):
    model = load_model(house.model)
    closest = Closest(key=model.people[member].key, needed=0.45, usefulness=usefulness)
    facts = {"outcome": "unsure", "score": 0.41, "reason": "too dark", "closest": closest}
    visit = house.store(crops_of(member)[:2], **facts)
    house.history.follow(model)
    return visit


def test_one_tap_names_an_unsure_visit_and_the_most_useful_comes_first(browser, house):
    house.move_in().start_page()
    bens, adas, _ = unsure(house, 1, 0.8), unsure(house, 0, 0.3), unsure(house, 2, 0)
    log, now = GapLog(house.history.folder, "front-door", 14), datetime.now(UTC)
    log.note(StateChange(time=now - timedelta(hours=30), state="blind", reason="camera missing"))
    log.note(StateChange(time=now - timedelta(hours=2), state="watching"))
    with phone(browser, house) as tab:
        sees(tab, "Could not see")
        sees(tab, "Closest to Zoë Müller")
        press(tab, "Review 2 unsure visits")
        sees(tab, "A name needs 0.45")
        press(tab, "Yes, that is")
        sees(tab, "Named 1 visit: Ben")
        assert tab.get_by_role("button", name="Yes, that is").all_inner_texts() == [
            "Yes, that is Ada"
        ]
        press(tab, "No, or not sure")
        press(tab, "Yes, that is Ada")
        sees(tab, "Nothing to review")
    assert [house.history.visit(each).name for each in (bens, adas)] == ["Ben", "Ada"]


def test_a_guess_follows_a_rename_and_goes_with_its_person(house, edgeface):
    def after(*words):
        edgeface("people", *words, "--yes", "--config", house.config, env=house.env)
        listed = edgeface("visits", "--json", "--config", house.config).stdout
        return json.loads(listed)["visits"][0]["closest"]

    unsure(house.move_in(with_photos=True), 0, 0.5)
    assert after("rename", "Ada", "Mia") == {"person": "mia", "name": "Mia", "needed": 0.45}
    assert after("remove", "Mia") is None
    assert house.history.worth_a_review() == []
