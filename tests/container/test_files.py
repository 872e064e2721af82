"""The Dockerfile, the manifest and the lock file. lab/checks/container builds and runs them."""

import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from edgeface import __version__
from edgeface.container.program import STOP_S
from lab import lock, needs

MANIFEST = yaml.safe_load((needs.ROOT / "config.yaml").read_text())
DOCKERFILE = (needs.ROOT / "Dockerfile").read_text()
COMPOSE = yaml.safe_load((needs.ROOT / "compose.yaml").read_text())["services"]["edgeface"]
# Those of the Supervisor's schema that are used. It drops a misspelt key without a word.
KEYS = {
    str: "name version slug description backup panel_icon",
    bool: "init ingress ingress_stream panel_admin homeassistant_api video",
    int: "timeout ingress_port",
    list: "arch services map",
}


def test_one_version_everywhere(edgeface):
    released = re.findall(r"(?m)^## (.*)", (needs.ROOT / "CHANGELOG.md").read_text())
    assert MANIFEST["version"] == __version__ == next(v for v in released if v != "Unreleased")
    assert edgeface("--version").stdout == f"edgeface {__version__}\n"


def test_the_supervisor_finds_one_app_with_all_that_it_builds_from():
    listed = subprocess.check_output([needs.program("git"), "ls-files"], cwd=needs.ROOT, text=True)
    assert re.findall(r"(?m)^(?:.*/)?(?:build|config)\.(?:ya?ml|json)$", listed) == ["config.yaml"]
    assert yaml.safe_load((needs.ROOT / "repository.yaml").read_text())["name"]
    assert {key: type(value) for key, value in MANIFEST.items()} == {
        key: kind for kind, keys in KEYS.items() for key in keys.split()
    }


def test_the_manifest_and_compose_fit_the_image(edgeface):
    [port] = re.findall(r"EXPOSE (\d+)", DOCKERFILE)
    assert f"0.0.0.0:{port}" in edgeface("container", "--help").stdout
    assert (MANIFEST["ingress_port"], COMPOSE["ports"]) == (int(port), [f"{port}:{port}"])
    assert min(MANIFEST["timeout"], int(COMPOSE["stop_grace_period"].rstrip("s"))) > STOP_S
    assert f"ln -s {MANIFEST['map'][0]['path']} /etc/edgeface" in DOCKERFILE


def test_hadolint_finds_nothing():
    hadolint = Path(sys.executable).with_name("hadolint")
    done = subprocess.run([hadolint, "Dockerfile"], cwd=needs.ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize("python", ["3.11", "3.13"])
def test_the_lock_has_one_fitting_version_of_each_dependency(python):
    """If not: python -m lab.lock"""
    pins = lock.locked(python)
    versions = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins}
    assert len(versions) == len(pins)
    assert [
        each for each in lock.declared() if versions.get(each.name, "0") not in each.specifier
    ] == []
    assert versions["numpy"].startswith("1." if python == "3.11" else "2.")


def test_the_lock_names_no_host_and_no_needed_package_as_optional():
    text = lock.LOCK.read_text()
    assert not re.search(r"://|--|\.(org|com|io)\b", text)
    optional = set(re.findall(r"(?m)^([\w-]+)==.* # \w+$", text))
    large = {name for names in lock.PARTS.values() for name in names}
    assert large <= optional
    for each in lock.declared():
        wanted = map(Requirement, metadata.requires(each.name) or [])
        needed = {canonicalize_name(one.name) for one in wanted if not one.marker}
        assert each.name in large or not needed & optional
