"""Record what a release stores, for tests/released.

    python -m lab.released COMMAND FOLDER [RECIPE...]

COMMAND is that release's `edgeface`. The faces are ORL's (Olivetti Research Laboratory). The
networks may not be committed, so each is cut out of its model, and `whole_model` puts it back.
"""

import json
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import cv2

from edgeface.demo.clip import Walk, door_view, write_door_clip
from edgeface.demo.orl import orl_photo
from edgeface.vision.pinned import NETWORKS
from lab import needs

RECIPES = ("sface", "dct", "dct-nn", "eigenfaces", "fisherfaces")
MEMBERS = {29: "Ada", 30: "Ben", 33: "Zoë Müller"}  # by their number in ORL
STRANGER = 40
ENROLLED, PROBES = (1, 2, 3, 4), (1, 7)  # photos


def write_probes(folder: Path) -> list[Path]:
    files = {
        each: folder / "{}-{}.png".format(*each) for each in product([*MEMBERS, STRANGER], PROBES)
    }
    for (person, photo), file in files.items():
        cv2.imwrite(str(file), orl_photo(person, photo))
    return list(files.values())


def whole_model(stored: Path) -> bytes:
    content = stored.read_bytes()
    for name in NETWORKS:
        if _gap(name) in content:
            content = content.replace(_gap(name), _weights(name))
    return content


def _gap(network: str) -> bytes:
    return f"<the weights of {network}>".encode()


def _weights(network: str) -> bytes:
    return (needs.shared() / "weights" / NETWORKS[network].file_name).read_bytes()


def record(command: str, folder: Path, scratch: Path, recipes: Sequence[str]) -> None:
    def edgeface(*arguments: object) -> list[str]:
        return subprocess.check_output([command, *map(str, arguments)], text=True).splitlines()

    for (person, name), photo in product(MEMBERS.items(), ENROLLED):
        (scratch / "gallery" / name).mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(scratch / "gallery" / name / f"{photo}.png"), orl_photo(person, photo))
    probes, answers = write_probes(scratch), {}
    for recipe in recipes:
        edgeface("train", scratch / "gallery", "-o", scratch / recipe, "--recipe", recipe)
        lines = edgeface("identify", "--json", scratch / recipe, *probes)
        answers[recipe] = [json.loads(line)["faces"] for line in lines]
        content = (scratch / recipe).read_bytes()
        for name in NETWORKS:
            content = content.replace(_weights(name), _gap(name))
        (folder / f"{recipe}.model").write_bytes(content)
    (folder / "answers.json").write_text(json.dumps(answers) + "\n")

    walks = [Walk(33, MEMBERS[33], [7], 0), Walk(STRANGER, None, [7], 7)]
    write_door_clip(scratch / "door.avi", walks, seconds=14)
    visits = {"enabled": True, "crops": 2, "folder": str(folder.absolute() / "visits")}
    settings = {"model": "sface", "source": "door.avi", "visits": visits}
    (scratch / "config.yaml").write_text(json.dumps(settings))
    print(*edgeface("run", "--config", scratch / "config.yaml"), sep="\n")
    draw_over_crops(folder / "visits")
    if "backup" in " ".join(edgeface("--help")):  # with the model that has no networks, and no face
        (drawn := scratch / "drawn/Ada").mkdir(parents=True)
        cv2.imwrite(str(drawn / "porch.jpg"), door_view([], 0)[:60, :60])
        settings |= {"model": "dct", "source": "rtsp://door:secret@camera.local/live"}
        (scratch / "config.yaml").write_text(json.dumps(settings))
        places = "--config", scratch / "config.yaml", "--gallery", drawn.parent
        edgeface("backup", scratch / "backup.zip", *places)
        with (
            zipfile.ZipFile(scratch / "backup.zip") as old,
            zipfile.ZipFile(folder / "backup.zip", "w") as new,
        ):
            for entry in old.infolist():  # but for this machine's path
                new.writestr(entry, old.read(entry).replace(bytes(folder.absolute()) + b"/", b""))


def draw_over_crops(visits: Path) -> None:
    """No photo of a face is committed. Each gives way to another part of the drawn porch."""
    for number, crop in enumerate(sorted(visits.glob("*/*.jpg"))):
        height, width = cv2.imread(str(crop)).shape[:2]
        cv2.imwrite(str(crop), door_view([], 0)[:height, 80 * number :][:, :width])


if __name__ == "__main__":
    needs.use_weights()
    with tempfile.TemporaryDirectory() as temporary:
        record(sys.argv[1], Path(sys.argv[2]), Path(temporary), sys.argv[3:] or RECIPES)
