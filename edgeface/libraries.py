"""Large libraries that `pip install` brings, and that an installed door may be without."""

from importlib.util import find_spec

from edgeface.errors import EdgefaceError

FOR_FITTING = {"scipy": "scipy", "scikit-learn": "sklearn"}  # each package's module
FOR_PLOTS = {"matplotlib": "matplotlib"}


def missing(libraries: dict[str, str]) -> list[str]:
    return [package for package, module in libraries.items() if not find_spec(module)]


def require(libraries: dict[str, str], purpose: str) -> None:
    if absent := missing(libraries):
        raise EdgefaceError(
            f"{purpose} needs {' and '.join(absent)}, which this door was installed without. Do it"
            " on a laptop. Or, in the door's checkout, run: sudo scripts/install --full"
        )
