import re
import tomllib
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from lab import needs

PAGE = needs.ROOT / "docs/reference/licences.md"
NOT_ON_A_DOOR = ("demo", "dev")


def declared():
    project = tomllib.loads((needs.ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    lists = [project["dependencies"], *(v for k, v in extras.items() if k not in NOT_ON_A_DOOR)]
    return {canonicalize_name(Requirement(line).name) for lines in lists for line in lines}


def rows():
    """Each package that a row names, with the rest of that row."""
    cells = re.findall(r"^\| (`.*?) \| (\S.*)\|$", PAGE.read_text(), re.MULTILINE)
    return {
        canonicalize_name(name): rest
        for first, rest in cells
        for name in re.findall("`(.*?)`", first)
    }


def test_every_declared_dependency_has_a_row():
    assert sorted(declared() - {"edgeface"} - rows().keys()) == []


def test_what_a_dependency_says_of_the_gpl_is_disclosed():
    """Follows what is installed, since other versions bring other packages."""
    seen, waiting, undisclosed = set(), declared(), []
    while waiting:
        seen.add(name := waiting.pop())
        facts = metadata.metadata(name)
        wanted = map(Requirement, facts.get_all("Requires-Dist", []))
        needed = (each for each in wanted if not each.marker or each.marker.evaluate({"extra": ""}))
        waiting |= {canonicalize_name(each.name) for each in needed} - seen
        terms = [facts.get("License-Expression", ""), *facts.get_all("Classifier", [])]
        if "GPL" in " ".join(terms) and "GPL" not in rows().get(name, ""):
            undisclosed.append(name)
    assert undisclosed == []
    assert "pillow" in seen and "pillow-heif" not in seen  # whose wheels are GPL-2.0
