"""Finding and fetching the pretrained networks on the machine that trains."""

import os
import tempfile
from pathlib import Path
from typing import Any

from edgeface.errors import EdgefaceError
from edgeface.files import write_private
from edgeface.model.pipeline import Pipeline
from edgeface.model.recipes import Recipe, recipe_named
from edgeface.model.weights import NETWORKS, Network, networks_of


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "edgeface"


def weights_folder() -> Path:
    return Path(os.environ.get("EDGEFACE_WEIGHTS") or cache_folder() / "weights").expanduser()


def weights_installed() -> bool:
    return all((weights_folder() / network.file_name).exists() for network in NETWORKS.values())


def choose_recipe(name: str | None = None, **parts: Any) -> Recipe:
    """With no name: `sface` once its weights are installed, and `dct` until then."""
    return recipe_named(name or ("sface" if weights_installed() else "dct"), **parts)


def pipeline_for(recipe: Recipe) -> Pipeline:
    return Pipeline(recipe, {name: _read(NETWORKS[name]) for name in networks_of(recipe)})


def default_pipeline() -> Pipeline:
    return pipeline_for(choose_recipe())


def _read(network: Network) -> bytes:
    path = weights_folder() / network.file_name
    if not path.exists():
        raise EdgefaceError(
            f"The weights {path} are missing. Run `edgeface weights fetch`, or set "
            "EDGEFACE_WEIGHTS to a folder that holds them."
        )
    content = path.read_bytes()
    if not network.matches(content):
        raise EdgefaceError(f"The weights {path} are damaged. Run `edgeface weights fetch`.")
    return content


def fetch(network: Network) -> Path:
    """Download, unless a sound copy is there. Nothing is kept that fails the checksum."""
    from huggingface_hub import hf_hub_download

    path = weights_folder() / network.file_name
    if path.exists() and network.matches(path.read_bytes()):
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    page = f"https://huggingface.co/{network.repository}"
    with tempfile.TemporaryDirectory() as scratch:
        try:
            download = hf_hub_download(network.repository, network.file_name, cache_dir=scratch)
        except Exception as error:  # the client's errors share no base class
            raise EdgefaceError(
                f"Cannot download {network.file_name} ({type(error).__name__}). If this machine "
                "is offline, get these elsewhere, put them in one folder and set EDGEFACE_WEIGHTS "
                "to it:\n"
                + "\n".join(
                    f"  {each.file_name} from https://huggingface.co/{each.repository}"
                    for each in NETWORKS.values()
                )
            ) from None
        content = Path(download).read_bytes()
    if not network.matches(content):
        raise EdgefaceError(f"The file from {page} fails its SHA-256 checksum. Try again later.")
    write_private(path, content)
    return path
