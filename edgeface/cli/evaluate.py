import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from edgeface import libraries
from edgeface.cli import parts


@parts.with_research_options
def evaluate(
    dataset: Annotated[Path, Argument(help="A gallery, or any folder with one for each person.")],
    recipe: parts.RecipeName = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    report: Annotated[Path | None, Option(help="Also write this HTML page.")] = None,
    faces: Annotated[bool, Option("--faces", help="Show mistaken faces in the report.")] = False,
    seed: Annotated[int, Option(min=0, help="Chooses the splits.")] = 0,
    members: Annotated[
        int | None, Option(min=1, help="Enroll only this many; the rest are strangers.")
    ] = None,
    registered: Annotated[
        bool,
        Option(
            "--registered",
            help="Each picture is a face, already cut out and aligned.",
            rich_help_panel=parts.RESEARCH,
        ),
    ] = False,
    grid_search: Annotated[
        bool,
        Option(
            "--grid-search",
            help="First tune the SVM, on people who are then left out.",
            rich_help_panel=parts.RESEARCH,
        ),
    ] = False,
    strictness: parts.Strictness = "normal",
    **research: Any,
) -> None:
    """Measure how often a recipe names members, and how often strangers."""
    from rich.console import Console
    from rich.progress import Progress

    from edgeface.evaluation import output
    from edgeface.evaluation.evaluate import Options, evaluate_folder
    from edgeface.model.weights import choose_recipe

    chosen = choose_recipe(recipe, **research)
    if report:
        libraries.require(libraries.FOR_PLOTS, "--report")
        from edgeface.evaluation.report import check_destination, write_report

        check_destination(report)
    options = Options(strictness, seed, members, registered, grid_search, faces)
    with Progress(console=Console(stderr=True)) as progress:
        result = evaluate_folder(dataset, chosen, options, progress)
    if as_json:
        print(json.dumps(output.as_json(result), allow_nan=False))
    else:
        output.print_results(result)
    if report:
        write_report(result, report)
