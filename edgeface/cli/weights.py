import sys
from collections.abc import Iterable

from typer import Typer, confirm

from edgeface.errors import EdgefaceError

app = Typer(no_args_is_help=True, help="The pretrained networks that the sface recipe needs.")


@app.command()
def fetch() -> None:
    """Download the networks (16 MB) from Hugging Face and GitHub."""
    from edgeface.model.weights import NO_BODIES, fetch
    from edgeface.vision.pinned import BODY_NETWORK, NETWORKS

    for name, network in NETWORKS.items():
        try:
            print(f"{fetch(network)}: checksum verified")
        except EdgefaceError as error:
            if name not in BODY_NETWORK:
                raise
            print(f"{error}\nFaces are recognized all the same. {NO_BODIES}", file=sys.stderr)
            return


def offer_weights(needed: Iterable[str]) -> None:
    """Only in a terminal: a script never downloads unasked, and never waits for an answer."""
    from edgeface.model.weights import are_installed, require_named_folder, weights_folder

    if in_a_terminal() and not are_installed(needed):
        require_named_folder()
        question = (
            f"Not all of the pretrained networks are in {weights_folder()}.\n"
            "Download them from Hugging Face and GitHub now (16 MB)?"
        )
        if confirm(question, default=True):
            fetch()


def in_a_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())
