"""Does a real Home Assistant, with the blueprints, tell a household the right things?

It needs Mosquitto and ../shared. From the checkout:

    python3.14 -m venv /tmp/hass
    /tmp/hass/bin/pip install homeassistant -r lab/checks/home_assistant.txt
    .venv/bin/python -m lab.checks.home_assistant /tmp/hass/bin/python
"""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import cv2
import numpy as np

from edgeface.mqtt.announcer import REPEAT_STATE_AFTER_S
from edgeface.mqtt.home_assistant import SAME_MOMENT_S
from edgeface.mqtt.pictures import TURNS
from edgeface.mqtt.publisher import DELIVER_WITHIN_S
from lab import needs
from lab.checks.home_assistant_driver import (
    BELL,
    LAST,
    MIA_SEEN,
    PAGE,
    PAUSE,
    VISITOR,
    WHEN,
    WHO,
    ZOE,
    ZOE_SEEN,
    Home,
)
from lab.rig import scenes
from lab.rig.household import train
from lab.rig.mosquitto import wait_for

CAMERA, PROBLEM = "sensor.front_door_camera", "binary_sensor.front_door_problem"
NOBODY = {WHO: "nobody", "binary_sensor.front_door_occupancy": "off", ZOE: "off"}
HEALTHY = {CAMERA: "ok", PROBLEM: "off"}
ZOE_IS_HERE, SOMEBODY = "phone: Zoë Müller is at the door.", "phone: Somebody is at the door."
PHOTO = "phone: Somebody is showing a photo or a screen."
SOMEBODY_RANG = [f"{by}: Somebody rang the bell." for by in ("tts", "phone")]
HI = "tts: Hi, Zoë Müller!"  # at most once in 5 s, unlike her other greeting
STRANGER = "phone: A stranger is at the door."
# From the guide's own automation, which is the one of 0.1.0.
DOCUMENTED = "persistent_notification: A stranger is at the front door."


def the_door_appears(home: Home) -> None:
    home.start_door()
    home.expect("the door appears", NOBODY | HEALTHY | {LAST: "unknown", BELL: "off", PAUSE: "off"})
    seen = home.assistant.seen()
    documented = set(re.findall(r"(?m)^\| `(\w+\.\w+)`", PAGE))
    assert len(documented) == 13 and documented <= set(seen["states"]), seen
    assert (
        home.mqtt.last("edgeface_front-door/config")["device"]["serial_number"] in seen["serials"]
    )
    good = home.config.read_text()
    home.config.write_text(good + "devise: porch")
    home.expect("a broken settings file is a problem", {PROBLEM: "on"})
    home.config.write_text(good)


def who_rang(home: Home) -> None:
    home.scene.show(home.people.frames("zoe-muller"))
    greeting = "persistent_notification: Welcome home, Zoë Müller!"
    here = HEALTHY | {WHO: "Zoë Müller", ZOE: "on", LAST: "Zoë Müller"}
    home.check_pictures(home.expect("a member is greeted", here, [ZOE_IS_HERE, greeting, HI]))
    rang = [f"{by}: Zoë Müller rang the bell." for by in ("tts", "phone")]
    home.ring()
    home.check_pictures(home.expect("she rings", {}, rang))
    home.mqtt.publish("check/button", '{"event_type": "ring"}')
    home.expect("and rings another kind of bell", {}, rang)
    home.scene.clear()
    time.sleep(0.5)
    home.ring()
    gone = NOBODY | {LAST: "Zoë Müller"}
    home.check_pictures(home.expect("she has just passed, and another rings", gone, SOMEBODY_RANG))


def a_household_at_two_more_doors(home: Home) -> None:
    home.add_other_doors()
    home.is_seen("mia", "side", "garden")
    told = [
        "persistent_notification: Hello, Mia!",
        "phone: Mia has come to the door.",
        "phone: Mia has come home. Not seen yet: Tom {{ '1' }}.",
    ]
    home.expect("two doors see one arrival", {}, told)
    home.is_seen("mia", "garden")
    home.is_seen("gran", "side")
    home.expect("each member has their own time", {}, ["persistent_notification: Hello, Gran!"])
    home.mqtt.publish("check/due", "")
    home.expect("a child is overdue", {}, ["phone: No door has seen Tom {{ '1' }} since 00:00."])
    home.is_seen("tom", "side")
    time.sleep(1.5)
    home.is_seen("tom", "garden")
    told = [
        "persistent_notification: Hello, Tom {{ '1' }}!",
        "phone: Tom {{ '1' }} has come home. The children are home.",
    ]
    home.expect("the last child comes", {}, told)
    home.mqtt.publish("check/due", "")
    time.sleep(2)
    home.expect("nobody is overdue", {})
    home.rename_at_other_doors("mia", "Maria")
    home.expect("a renamed child has new entities", {MIA_SEEN: None})
    home.mqtt.publish("check/due", "")
    lost = f"phone: No door has seen {MIA_SEEN} since 00:00."
    home.expect("and is not taken to be home", {}, [lost])


def a_visit_ends_unannounced(home: Home) -> None:
    home.pretend(19, "left", has_picture=False)
    home.pretend(20, "left", has_picture=False, follows="waiting", announced=True)
    home.expect("a visit ends unannounced", {}, ["phone: Somebody was at the door for a moment."])


def the_pictures_are_bounded(home: Home) -> None:
    files = set()
    for number in (30, 31, 30 + 199):
        home.pretend(number, "waiting")
        files |= {each["image"] for each in home.expect(f"event {number}", {}, [SOMEBODY])}
    assert len(files) == 2, files


def a_visitor_in_the_dark(home: Home) -> None:
    seen = home.assistant.state(ZOE_SEEN)
    assert seen and seen.startswith("20")
    dark = [cv2.convertScaleAbs(each, alpha=0.12) for each in home.people.frames("second-stranger")]
    home.scene.show(dark)
    unsure = {WHO: "unsure", LAST: "unsure", ZOE_SEEN: seen}
    home.check_pictures(home.expect("a visitor in the dark raises an alert", unsure, [SOMEBODY]))
    home.ring()
    home.expect("and is not taken for the last member", {}, SOMEBODY_RANG)
    home.empty()


def a_courier_comes_three_times(home: Home) -> None:
    for _ in range(3):
        home.scene.show(home.people.frames("first-stranger"))
        wait_for(lambda: home.assistant.state(WHO) == "stranger")
        home.empty()
    told = [STRANGER, *[DOCUMENTED] * 3]
    home.check_pictures(home.expect("a courier raises one alert", {LAST: "stranger"}, told))


def two_arrive(home: Home) -> None:
    ada, ben = (home.people.portrait("ada"), 160), (home.people.portrait("ben"), 480)
    home.scene.show(scenes.standing(ada))
    time.sleep(0.3)
    home.scene.show(scenes.standing(ada, ben))
    told = [f"phone: {name} is at the door." for name in ("Ada", "Ben")]
    alerts = home.expect("two arrive 0.3 s apart", {}, told)
    home.empty()

    with home.assistant.busy():
        for number, kind in enumerate(["waiting", "spoof", "recognized", "waiting"]):
            home.pretend(number, kind)
    eve = "phone: Eve {{ 1 }} is at the door."
    alerts += home.expect("four arrive at once", {}, [SOMEBODY, PHOTO, eve, SOMEBODY])
    home.pretend(4, "waiting", has_picture=False)
    [alert] = home.expect("a picture is lost on the way", {}, [SOMEBODY])
    assert "image" not in alert

    with home.assistant.busy():
        for number in range(5, 17):
            home.pretend(number, "waiting")
    crowd = home.expect("twelve arrive at once", {}, [SOMEBODY] * 12)
    alerts += [each for each in crowd if "image" in each]
    saved = sum("image" in each for each in crowd)  # the others were overtaken
    print(f"Saved in time: {saved} pictures")
    assert saved >= len(TURNS)

    home.check_pictures(alerts)  # only now, as a phone that was out of reach
    for name in ("Ada", "Ben"):
        alert = next(each for each in alerts if each["message"].startswith(name))
        picture = home.assistant.fetch(alert)
        command = [needs.EDGEFACE, "identify", home.people.model, picture]
        assert name in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def an_alert_is_corrected(home: Home) -> None:
    home.pretend(17, "waiting")
    wait_for(lambda: home.assistant.seen()["told"][-1].get("tag") == "pretend-v17")
    visitor = {"id": "any", "visits": 3, "first_seen": "2027-01-01T12:00:00.000Z"}
    home.pretend(18, "stranger", visit_id="pretend-v17", follows="waiting", visitor=visitor)
    told = [f"{STRANGER} This is visit 3.", DOCUMENTED]
    home.check_pictures(home.expect("a late decision corrects the alert in silence", {}, told))


def a_pause(home: Home) -> None:
    home.mqtt.publish("check/pause", "on")
    wait_for(lambda: home.assistant.state(PAUSE) == "on")
    home.scene.show(home.people.frames("zoe-muller"))
    paused = HEALTHY | {PAUSE: "on", WHO: "unavailable"} | home.memories()
    home.expect("a paused door sees nobody", paused)
    home.door.process.kill()
    wait_for(lambda: home.assistant.state(VISITOR) == "unavailable")
    home.start_door()
    home.expect("it is still paused after a restart", paused)
    home.mqtt.publish("check/pause", "off")
    home.expect(
        "the pause ends, and only the short timer greets her", {ZOE: "on"}, [ZOE_IS_HERE, HI]
    )


def a_member_comes_unheard(home: Home, folder: str) -> datetime:
    """Returns when she left. By then her events are too old to be sent."""
    before = len(home.door.events)
    time.sleep(SAME_MOMENT_S)
    home.scene.show(home.people.frames(folder))
    wait_for(lambda: home.door.events[before:])
    home.scene.clear()
    wait_for(lambda: home.door.events[-1]["event_type"] == "left")
    left = datetime.now(UTC)
    time.sleep(DELIVER_WITHIN_S)
    return left


def it_is_put_right(home: Home, what: str, name: str, left: datetime) -> None:
    home.expect(what, NOBODY | {LAST: name})
    last_seen = home.assistant.state(f"sensor.front_door_last_seen_{name.lower()}")
    assert abs((datetime.fromisoformat(last_seen) - left).total_seconds()) < 2, (last_seen, left)
    assert 0 < (left - datetime.fromisoformat(home.assistant.state(WHEN))).total_seconds() < 10


def outages(home: Home) -> None:
    zoe = home.assistant.state(ZOE_SEEN)  # from before the door's restart
    home.link.is_cut = True
    left = a_member_comes_unheard(home, "ada")
    home.link.is_cut = False
    it_is_put_right(home, "the door's link returns, and nobody is alerted", "Ada", left)
    home.broker.kill()
    left = a_member_comes_unheard(home, "ben")
    home.mqtt = home.broker.start().subscriber()
    home.add_bells()
    it_is_put_right(home, "the broker returns, and nobody is alerted", "Ben", left)
    remembered = home.memories()
    time.sleep(max(REPEAT_STATE_AFTER_S))
    home.expect("hearing it again changes nothing", remembered | {ZOE_SEEN: zoe})


def the_door_restarts(home: Home) -> None:
    home.door.process.kill()  # in mid-visit, so that the last event is one that automations act on
    home.scene.clear()
    remembered = home.memories()
    home.expect("the door is killed", {VISITOR: "unavailable"} | remembered)
    home.start_door()
    home.expect("it returns, and nothing is repeated", NOBODY | remembered)


def home_assistant_has_restarted(home: Home, remembered: dict[str, str | None]) -> None:
    home.expect("Home Assistant restarts, and repeats nothing", NOBODY | HEALTHY | remembered)
    home.ring()
    home.expect("nor does the bell name her", {}, SOMEBODY_RANG)
    home.scene.show(home.people.frames("zoe-muller"))
    home.expect("nor has the long timer been reset", {ZOE: "on"}, [ZOE_IS_HERE, HI])


def things_go_away(home: Home) -> None:
    home.scene.fault = "cut"
    home.expect("the camera is cut", {PROBLEM: "on", ZOE: "unavailable", CAMERA: "missing"})
    home.scene.clear()
    home.scene.fault = None
    shutil.rmtree(home.people.gallery / "Zoë Müller")
    train(home.people)
    others = HEALTHY | {"binary_sensor.front_door_member_ada": "off"}
    home.expect("a removed member disappears", others | {ZOE: None, ZOE_SEEN: None})


def a_screen_shows_a_member(home: Home) -> None:
    samples, gallery = needs.shared() / "liveness", home.people.gallery
    (gallery / "Cy").mkdir()
    for name in ("live.jpg", "screen.jpg"):
        shutil.copy(samples / name, gallery / "Cy")
    command = [needs.EDGEFACE, "train", gallery, "-o", home.people.model]  # with liveness
    env = {"EDGEFACE_WEIGHTS": str(home.people.weights), "XDG_CACHE_HOME": str(gallery.parent)}
    subprocess.run(command, env=os.environ | env, capture_output=True, check=True)
    absent = {
        "binary_sensor.front_door_member_cy": "off",
        "sensor.front_door_last_seen_cy": "unknown",
    }
    home.expect("a new member appears", absent)
    heard = len(home.mqtt.received)
    screen = cv2.resize(cv2.imread(str(samples / "screen.jpg")), (480, 640))
    home.scene.show([np.roll(screen, step, 1) for step in range(5)])
    home.expect("a screen shows her", absent | {WHO: "unsure", LAST: "unsure"}, [PHOTO])
    home.ring()
    home.expect("and the bell has no name for it", absent, SOMEBODY_RANG)
    said = [each.payload for each in home.mqtt.received[heard:]]
    assert not [each for each in said if re.search(rb'"[Cc]y"', each)]


def check(home: Home) -> None:
    with home.assistant.running():
        print(f"Home Assistant {home.assistant.seen()['version']}")
        the_door_appears(home)
        who_rang(home)
        a_visitor_in_the_dark(home)
        a_courier_comes_three_times(home)
        two_arrive(home)
        an_alert_is_corrected(home)
        a_visit_ends_unannounced(home)
        the_pictures_are_bounded(home)
        a_household_at_two_more_doors(home)
        a_pause(home)
        the_door_restarts(home)
        outages(home)
        remembered = home.memories()
    with home.assistant.running():
        home_assistant_has_restarted(home, remembered)
        things_go_away(home)
        a_screen_shows_a_member(home)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as resources:
        check(Home(sys.argv[1], Path(scratch), resources))
