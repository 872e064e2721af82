"""The layout: imports point one way, and the door loads nothing that it does not need."""

import ast
import json
import os
import pkgutil
import re
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name

import pytest

from edgeface.demo.clip import write_mjpeg
from lab import needs
from lab.rig.mosquitto import Mosquitto

LAYERS = [
    *("media", "vision", "model", "door", "sources", "gallery", "sorting", "training"),
    *("history", "household", "settings", "mqtt", "control", "service", "web", "backup"),
    *("remote", "evaluation", "doctor", "tasks", "container", "demo", "cli"),
]
PACKAGE = needs.ROOT / "edgeface"
NOT_AT_THE_DOOR = (
    r"edgeface\.(training|evaluation|web|tasks|container|demo)"
    r"|(sklearn|scipy|matplotlib|huggingface_hub|jinja2|starlette|uvicorn)\b"
)
LIST_MODULES_AT_EXIT = """
import atexit, json, sys
atexit.register(lambda: print(json.dumps(list(sys.modules))))
from edgeface.cli import main
main()
"""


def layer(module):
    """The single files at the top of the package lie before every layer."""
    name = [*module.split("."), ""][1]
    return LAYERS.index(name) if name in LAYERS else -1


def imports(path, root=needs.ROOT):
    """Also those inside functions, and those for the type checker alone."""
    package = ".".join(path.relative_to(root).parent.parts)
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{origin}.{alias.name}" for alias in node.names)


def circle(package):
    """Modules that import one another, directly or by way of others."""
    files = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in package.rglob("*.py")
    }
    graph = {
        module: {
            target if target in files else target.rpartition(".")[0]
            for target in imports(path, package.parent)
        }
        for module, path in files.items()
    }
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return None


@pytest.mark.parametrize("package", ["edgeface", "lab"])
def test_no_modules_import_each_other_in_a_circle(package):
    assert circle(needs.ROOT / package) is None


def test_a_circle_is_found_even_through_a_lazy_import(tmp_path):
    (package := tmp_path / "app").mkdir()
    (package / "__init__.py").write_text("from app import a")
    (package / "a.py").write_text("from .b import later")
    (package / "b.py").write_text("def later():\n    from app import NAME")
    assert set(circle(package)) == {"app", "app.a", "app.b"}


@pytest.mark.parametrize(
    ("package", "barred"), [("edgeface", "lab|tests"), ("lab", "tests|pytest")]
)
def test_the_product_needs_no_lab_and_the_lab_no_tests(package, barred):
    targets = {each for path in (needs.ROOT / package).rglob("*.py") for each in imports(path)}
    assert [target for target in targets if re.match(rf"({barred})\b", target)] == []


def test_all_that_the_lab_imports_from_the_project_exists():
    """Most of the lab takes too long for CI, so a renamed function would go unnoticed."""
    for path in (needs.ROOT / "lab").rglob("*.py"):
        for target in imports(path):
            if target.startswith(("edgeface.", "lab.")):
                pkgutil.resolve_name(target)


def test_every_folder_has_a_place_in_the_order():
    assert {path.parent.name for path in PACKAGE.glob("*/*.py")} <= set(LAYERS)


def test_imports_point_only_up_the_layout():
    downward = [
        f"{path.relative_to(needs.ROOT)} imports {target}"
        for path in PACKAGE.rglob("*.py")
        for target in imports(path)
        if target.startswith("edgeface.")
        and layer(target) > layer(".".join(path.relative_to(needs.ROOT).parts))
    ]
    assert downward == ["edgeface/__main__.py imports edgeface.cli"]


def test_the_door_loads_neither_training_nor_evaluation_nor_scikit_learn(household, tmp_path):
    write_mjpeg(tmp_path / "door.avi", iter(household.frames("ada")))
    (tmp_path / "config.yaml").write_text("visits: {enabled: true, folder: visits}")
    with Mosquitto(tmp_path) as broker:
        options = ["--model", household.model, "--source", "door.avi", "--mqtt", broker.url]
        command = [sys.executable, "-c", LIST_MODULES_AT_EXIT, "run", "--config", "config.yaml"]
        output = subprocess.check_output([*command, *options], cwd=tmp_path, timeout=300)
    first_event, *_, modules = map(json.loads, output.splitlines())
    assert first_event["person"] == "ada"
    assert "edgeface.mqtt.publisher" in modules
    assert [name for name in modules if re.match(NOT_AT_THE_DOOR, name)] == []


def test_commands_that_read_no_picture_load_no_decoder(household, tmp_path):
    (tmp_path / "config.yaml").write_text("model: model.edgeface")
    train = "train", household.gallery, "-o", "model.edgeface"
    env = os.environ | {"EDGEFACE_WEIGHTS": str(household.weights), "XDG_CACHE_HOME": str(tmp_path)}

    def decoders(*words):
        command = [sys.executable, "-c", LIST_MODULES_AT_EXIT, *words]
        output = subprocess.check_output(command, cwd=tmp_path, env=env, timeout=300)
        return {"av", "PIL"} & {*json.loads(output.splitlines()[-1])}

    assert decoders(*train) == {"PIL"}
    assert decoders(*train) == set()
    assert decoders("people", "rename", "Ada", "Adele", "--config", "config.yaml") == set()
