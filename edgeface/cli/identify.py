import json
import sys
from contextlib import closing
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
    from edgeface.gallery.parallel import in_parallel, working_on
    from edgeface.media.photo import read_photo
    from edgeface.model.file import load_model
    from edgeface.model.identify import Identity, identify

    loaded, failed = load_model(model), False

    def look(file: Path) -> tuple[list[Identity], dict[str, str]]:
        try:
            with working_on(file, loaded.pipeline):
                return identify(loaded, read_photo(file)), {}
        except EdgefaceError as error:
            return [], {"error": str(error)}

    with closing(in_parallel(look, files)) as results:
        for file, (faces, failure) in zip(files, results, strict=True):
            if failure:
                print(printable(f"edgeface: {failure['error']}"), file=sys.stderr)
                failed = True
            if as_json:
                line = {"file": str(file), "faces": [face.as_json() for face in faces]}
                print(json.dumps(line | failure))
            elif not failure:
                print(printable(f"{file}: {'; '.join(map(str, faces)) or 'no face found'}"))
    raise Exit(failed)
