import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from edgeface.cli import parts
from edgeface.cli.model import is_configured
from edgeface.cli.sort import offer_strangers
from edgeface.cli.weights import in_a_terminal, offer_weights
from edgeface.errors import EdgefaceError


@parts.with_research_options
def train(
    gallery: Annotated[Path, Argument(help="A folder with one folder for each person.")],
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")],
    recipe: parts.RecipeName = None,
    strictness: parts.Strictness = "normal",
    liveness: Annotated[
        Literal["on", "off"] | None,
        Option(help="Refuse photos and screens at the door. Default: on for sface."),
    ] = None,
    **research: Any,
) -> None:
    """Make a model from a gallery of photos and videos."""
    from rich.console import Console
    from rich.progress import Progress

    from edgeface.gallery.folders import scan_gallery
    from edgeface.model.file import check_destination, model_at, save_model
    from edgeface.model.matching import with_keys_of
    from edgeface.model.recipes import recipe_named
    from edgeface.model.weights import (
        NO_BODIES,
        choose_recipe,
        for_a_door,
        pipeline_for,
        weights_folder,
        with_bodies,
        with_liveness,
    )
    from edgeface.training.report import print_report
    from edgeface.training.train import train

    refuses_photos = liveness == "on" if liveness else None
    if not (output.is_file() and is_configured(output)):
        check_destination(output)
    found = scan_gallery(gallery)
    if recipe or not any(each is not None for each in research.values()):
        wanted = recipe_named(recipe or "sface", **research)
        offer_weights(with_bodies(with_liveness(wanted, refuses_photos)).networks)
    chosen = for_a_door(choose_recipe(recipe, **research), refuses_photos)
    pipeline = pipeline_for(chosen)
    # Once the gallery has known strangers, the owner has had the offer or needs none.
    may_offer = chosen.scale and found.unnamed and not found.strangers and in_a_terminal()
    if may_offer and offer_strangers(gallery, pipeline, answer=None):
        found = scan_gallery(gallery)
    fell_back = not recipe and chosen.name == "dct"
    if fell_back:
        hint = "For a real door, run `edgeface weights fetch` to get sface."
        print(f"Using the recipe dct: {weights_folder()} has no weights. {hint}", file=sys.stderr)
    elif chosen != with_bodies(chosen):
        print(NO_BODIES, file=sys.stderr)
    with Progress(console=Console(stderr=True)) as progress:
        task = progress.add_task(f"Training {chosen.name}", total=found.file_count + 1)
        training = train(found, pipeline, strictness, lambda: progress.advance(task))
        progress.advance(task)
    if fell_back and training.misses_most_members:
        print_report(training, gallery)
        raise EdgefaceError(
            "No model was written: without weights the recipe is dct, and it would miss most of "
            "these people. Run `edgeface weights fetch` and train again, to get sface. Or give dct "
            "recordings from the door's own camera, with `edgeface enroll`. To have this model "
            "anyway, add --recipe dct."
        )
    model_id = save_model(with_keys_of(model_at(output), training.model), output)
    print_report(training, gallery)
    if found.unnamed:
        print(f"Folders that have no name yet, and were left out: {len(found.unnamed)}")
    print(f"Wrote {output}: model {model_id}, recipe {chosen.name}, strictness {strictness}")
