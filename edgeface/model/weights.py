"""Finding and fetching the pretrained networks on the machine that trains."""

import os
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgeface.errors import EdgefaceError
from edgeface.files import write_private
from edgeface.model.manifest import MAX_MODEL_BYTES
from edgeface.model.recipes import Recipe, recipe_named
from edgeface.vision.pinned import BODY_NETWORK, LIVENESS_NETWORKS, NETWORKS, PinnedNetwork

if TYPE_CHECKING:
    from edgeface.model.pipeline import Pipeline

ANSWER_S = 10
NO_BODIES = (
    "Without NanoDet, the door says nothing of a caller who shows no face. To gain it, run"
    " `edgeface weights fetch` and train again."
)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "edgeface"


def weights_folder() -> Path:
    return Path(os.environ.get("EDGEFACE_WEIGHTS") or cache_folder() / "weights").expanduser()


def weights_installed() -> bool:
    """Those that sface needs to judge photos."""
    return are_installed(recipe_named("sface").networks)


def enough_for_a_door() -> bool:
    """NanoDet may be missing: GitHub can be out of reach where Hugging Face is not."""
    return are_installed(NETWORKS.keys() - BODY_NETWORK)


def are_installed(names: Iterable[str]) -> bool:
    return all((weights_folder() / NETWORKS[name].file_name).exists() for name in names)


def choose_recipe(name: str | None = None, **parts: Any) -> Recipe:
    """With no name: `sface` once its weights are installed, and `dct` until then."""
    if not name:
        require_named_folder()
    return recipe_named(name or ("sface" if weights_installed() else "dct"), **parts)


def with_liveness(recipe: Recipe, liveness: bool | None) -> Recipe:
    """Unless told otherwise, a recipe with a pretrained embedder gets it."""
    return replace(recipe, liveness=recipe.features in NETWORKS if liveness is None else liveness)


def for_a_door(recipe: Recipe, liveness: bool | None = None) -> Recipe:
    """The recipe to train."""
    wanted = with_liveness(recipe, liveness)
    if wanted.liveness and are_installed(recipe.networks) and not are_installed(LIVENESS_NETWORKS):
        raise EdgefaceError(
            f"{weights_folder()} lacks the two networks that tell a photo from a person. Run "
            "`edgeface weights fetch` to get them. Or train with `--liveness off`, and the door "
            "will greet a photo of a member."
        )
    return with_bodies(wanted) if are_installed(BODY_NETWORK) else wanted


def with_bodies(recipe: Recipe) -> Recipe:
    return replace(recipe, bodies=recipe.features in NETWORKS)


def pipeline_for(recipe: Recipe) -> "Pipeline":
    from edgeface.model.pipeline import Pipeline  # the page asks for the weights without OpenCV
    from edgeface.vision.networks import Networks

    return Pipeline(recipe, Networks({name: _read(NETWORKS[name]) for name in recipe.networks}))


def default_pipeline() -> "Pipeline":
    return pipeline_for(choose_recipe())


def require_named_folder() -> None:
    """A slip in the variable must not pass for weights that were never installed."""
    if os.environ.get("EDGEFACE_WEIGHTS") and not weights_folder().is_dir():
        raise EdgefaceError(
            f"EDGEFACE_WEIGHTS names {weights_folder()}, which is not a folder. Set it to the "
            "folder that holds the weights, or unset it. `edgeface weights fetch` downloads them."
        )


def _read(network: PinnedNetwork) -> bytes:
    require_named_folder()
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


def fetch(network: PinnedNetwork) -> Path:
    """Download, unless a sound copy is there. Nothing is kept that fails the checksum."""
    path = weights_folder() / network.file_name
    if path.exists() and network.matches(path.read_bytes()):
        return path
    content = _download(network)
    if not network.matches(content):
        raise EdgefaceError(
            f"The download of {network.file_name} fails its SHA-256 checksum and was thrown away. "
            f"Try again later, or {_by_hand()}"
        )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_private(path, content)
    except OSError as error:
        raise EdgefaceError(
            f"Cannot write to {path.parent}: {error.strerror}. "
            "Set EDGEFACE_WEIGHTS to a folder of your own."
        ) from None
    return path


def _download(network: PinnedNetwork) -> bytes:
    # HF_ENDPOINT names a mirror for everything: whoever sets it expects no other host to be asked.
    from_github = network.github_folder and not os.environ.get("HF_ENDPOINT")
    try:
        return _from_github(network) if from_github else _from_hugging_face(network)
    except Exception as error:  # the clients' errors share no base class
        status = getattr(getattr(error, "response", error), "status_code", None)
        cause = f"the server answered {status}" if status else type(error).__name__
        raise EdgefaceError(
            f"Cannot download {network.file_name} ({cause}). If this machine is offline,"
            f" {_by_hand()}"
        ) from None


def _from_github(network: PinnedNetwork) -> bytes:
    from urllib.request import urlopen

    with urlopen(network.address, timeout=ANSWER_S) as answer:
        return answer.read(MAX_MODEL_BYTES)


def _from_hugging_face(network: PinnedNetwork) -> bytes:
    import huggingface_hub as hub

    file = network.repository, network.file_name
    # The download itself would go on trying for minutes before it gave up.
    hub.get_hf_file_metadata(
        hub.hf_hub_url(*file, revision=network.revision), token=False, timeout=ANSWER_S
    )
    with tempfile.TemporaryDirectory() as scratch:
        path = hub.hf_hub_download(*file, revision=network.revision, token=False, cache_dir=scratch)
        return Path(path).read_bytes()


def _by_hand() -> str:
    files = (f"\n  {each.file_name} from {each.address}" for each in NETWORKS.values())
    return "get these elsewhere, put them in one folder and set EDGEFACE_WEIGHTS to it:" + "".join(
        files
    )
