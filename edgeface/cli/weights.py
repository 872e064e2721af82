import sys
from collections.abc import Iterable

from typer import Typer, confirm

app = Typer(no_args_is_help=True, help="The pretrained networks that the sface recipe needs.")


@app.command()
def fetch() -> None:
    """Download YuNet, SFace and the two liveness networks (14 MB) from Hugging Face."""
    from edgeface.model.weights import fetch
    from edgeface.vision.pinned import NETWORKS

    for network in NETWORKS.values():
        print(f"{fetch(network)}: checksum verified")


def offer_weights(needed: Iterable[str]) -> None:
    """Only in a terminal: a script never downloads unasked, and never waits for an answer."""
    from edgeface.model.weights import are_installed, require_named_folder, weights_folder

    if in_a_terminal() and not are_installed(needed):
        require_named_folder()
        question = (
            f"The networks that tell faces apart are not in {weights_folder()}.\n"
            "Download them from Hugging Face now (14 MB)?"
        )
        if confirm(question, default=True):
            fetch()


def in_a_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())
