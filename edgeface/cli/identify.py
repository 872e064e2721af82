import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from edgeface.errors import EdgefaceError
from edgeface.terminal import printable


def identify(
    model: Annotated[Path, Argument(help="A model file.")],
    files: Annotated[list[Path], Argument(help="Photos.", readable=False)],
    as_json: Annotated[bool, Option("--json", help="Print one JSON line for each file.")] = False,
) -> None:
    """Say who is in each photo."""
    from edgeface.media.photo import read_photo
    from edgeface.model.file import load_model
    from edgeface.model.identify import identify

    loaded, failed = load_model(model), False
    for file in files:
        faces, failure = [], {}
        try:
            faces = identify(loaded, read_photo(file))
        except EdgefaceError as error:
            print(printable(f"edgeface: {error}"), file=sys.stderr)
            failed, failure = True, {"error": str(error)}
        if as_json:
            print(json.dumps({"file": str(file), "faces": [f.as_json() for f in faces]} | failure))
        elif not failure:
            print(printable(f"{file}: {'; '.join(map(str, faces)) or 'no face found'}"))
    raise Exit(failed)
