"""Write requirements.lock again, with the newest versions that pyproject.toml allows."""

import subprocess
import sys
import tomllib

from packaging.requirements import Requirement

from lab.needs import ROOT

LOCK = ROOT / "requirements.lock"
PARTS = {"dct": ("scikit-learn", "scipy"), "plots": ("matplotlib",)}
HEADING = """\
# What the installer and the image install, on any Python from 3.11. To renew: python -m lab.lock
# A door that only runs a model leaves out the lines that end in a comment.
# No hashes, since Raspberry Pi OS also asks an index that has its own builds of some of these.
"""


def declared() -> list[Requirement]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return list(map(Requirement, project["dependencies"]))


def locked(python: str) -> list[Requirement]:
    """Without markers, which pip would evaluate for its own Python."""
    lines = (line.partition("#")[0] for line in LOCK.read_text().splitlines())
    linux = {"python_version": python, "python_full_version": f"{python}.0"}
    linux |= {"sys_platform": "linux"}
    pins = map(Requirement, filter(None, lines))
    fitting = (pin for pin in pins if not pin.marker or pin.marker.evaluate(linux))
    return [Requirement(f"{pin.name}{pin.specifier}") for pin in fitting]


def resolve(without: tuple[str, ...] = ()) -> list[str]:
    wanted = "\n".join(str(each) for each in declared() if each.name not in without)
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--quiet", "--no-header"]
    command += ["--no-annotate", "--universal", "--python-version=3.11", "--only-binary=:all:"]
    command += ["--constraint", str(ROOT / "scripts/numpy1-constraints.txt")]
    return subprocess.check_output(command, input=wanted, text=True).splitlines()


def main() -> None:
    needed = {
        part: {Requirement(line).name for line in resolve(without)}
        for part, without in PARTS.items()
    }
    lines = [
        line
        + "".join(f"  # {part}" for part in PARTS if Requirement(line).name not in needed[part])
        for line in resolve()
    ]
    LOCK.write_text(HEADING + "\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
