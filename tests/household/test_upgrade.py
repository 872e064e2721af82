"""The page of 0.2 could leave its gallery and its model at odds. Nobody is lost or comes back."""

import json

import cv2
import pytest

from edgeface.control.board import household_of
from edgeface.demo.orl import orl_photo
from edgeface.household.edits import EVERY_DOUBT, Add, Remove, RollBack, TakeOut, Who
from edgeface.household.roster import read_roster
from lab import needs, released
from tests.household.home import Home, laptop

STORED = needs.ROOT / "tests/released/0.2.0"
ADA, BEN, ZOE, CY = 29, 30, 33, 36  # the model has the first three


@pytest.fixture
def upgraded(tmp_path, shared):
    def upgrade(folders, made_here=True, recipe="sface", advice=("ada", "ben"), **plan):
        home = Home(tmp_path)
        home.layout.model.write_bytes(released.whole_model(STORED / f"{recipe}.model"))
        for name, person in folders.items():
            (folder := home.layout.gallery / name.removesuffix("/.left-out")).mkdir(parents=True)
            (home.layout.gallery / name).touch()
            for photo in released.ENROLLED:
                cv2.imwrite(str(folder / f"{photo}.png"), orl_photo(person, photo))
        review = {"model": home.model.id if made_here else "0123456789ab", "warnings": []}
        review |= {"advice": dict.fromkeys(advice, "good"), "reasons": {}}
        plan = {"due": False, "may_drop": [], "erase": [], "renamed": [], "failure": None} | plan
        home.layout.page.mkdir()
        for name, content in {"review": review, "training": plan}.items():
            (home.layout.page / f"{name}.json").write_text(json.dumps(content))
        assert not household_of(home.config).settled().older_page_state
        return home

    return upgrade


@pytest.mark.parametrize("recipe", ["sface", "dct"])
def test_the_page_s_own_people_become_the_door_s_with_their_photos(upgraded, recipe):
    home = upgraded({"Ada": ADA, "Ben": BEN, "Zoë Müller": ZOE}, recipe=recipe)
    faces = home.model.face_counts[0]
    home.change(TakeOut(who=Who(name="Ada"), photos=["1.png"]), Remove(who=Who(name="Ben")))
    assert home.model.face_counts[0] == faces - 1 and home.model.recipe.name == recipe
    home.sync(laptop(Cordelia=2))
    assert home.names() == ["Ada", "Cordelia", "Zoë Müller"]


def test_they_stay_the_door_s_after_a_rollback_to_the_page_s_earlier_model(upgraded):
    home = upgraded({"Ada": ADA, "Ben": BEN, "Zoë Müller": ZOE})
    home.layout.previous.write_bytes(released.whole_model(STORED / "sface.model"))
    home.change(RollBack())
    home.sync(laptop(Cordelia=2))
    assert home.names() == ["Ada", "Ben", "Cordelia", "Zoë Müller"]


def test_what_a_held_back_training_owed_the_owner_is_done(upgraded):
    eva = [{"id": "ada", "name": "Ada"}, {"id": "eva", "name": "Eva"}]
    owed = {"may_drop": ["ada", "ben"], "erase": ["ben"], "renamed": [eva], "failure": "Held back"}
    home = upgraded({"Eva": ADA, "Cy": CY}, made_here=False, **owed)
    assert home.names() == ["Cy", "Eva", "Zoë Müller"]
    home.sync(released.whole_model(STORED / "sface.model"))
    assert home.names() == ["Cy", "Eva", "Zoë Müller"]


@pytest.mark.parametrize(
    ("folder", "person", "advice"), [("Cy", CY, ["cy"]), ("Cy/.left-out", CY, []), ("Cy", ADA, [])]
)
def test_somebody_whom_a_sync_removed_or_who_is_a_double_keeps_only_their_photos(
    upgraded, folder, person, advice
):
    home = upgraded({folder: person}, made_here=False, advice=advice)
    assert home.names() == ["Ada", "Ben", "Zoë Müller"]
    [entry] = read_roster(home.layout).former
    assert (entry.person.name, len(entry.photos())) == ("Cy", 4)


def test_a_look_alike_who_has_gone_no_longer_raises_an_older_member_s_threshold(tmp_path, shared):
    (home := Home(tmp_path)).layout.model.write_bytes(released.whole_model(STORED / "sface.model"))
    before, photo = home.model.calibration.accept[0], tmp_path / "blend.png"
    cv2.imwrite(str(photo), cv2.addWeighted(orl_photo(ADA, 5), 0.55, orl_photo(CY, 5), 0.45, 0))
    home.change(Add(who=Who(name="Cy"), files=[photo]), agreed=EVERY_DOUBT)
    assert before + 0.03 < home.model.calibration.accept[0] < 1
    home.change(Remove(who=Who(name="Cy")))
    assert home.model.calibration.accept[0] == pytest.approx(before, abs=0.01)
