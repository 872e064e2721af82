"""The options that choose a recipe and its parts, shared by `train` and `evaluate`."""

from typing import Annotated

from typer import Option

from edgeface.model import recipes

RecipeName = Annotated[
    str | None,
    Option(
        "--recipe",
        help=f"One of {', '.join(recipes.RECIPES)}. Default: sface if its weights are installed, "
        "else dct.",
    ),
]
Strictness = Annotated[
    recipes.Strictness, Option(help="Stricter names fewer strangers, and is unsure more often.")
]
Detector = Annotated[recipes.DetectorName | None, Option(help="Replace the recipe's detector.")]
Normalisation = Annotated[
    recipes.Normalisation | None, Option(help="For eigenfaces and fisherfaces.")
]
Verifier = Annotated[recipes.VerifierName | None, Option(help="Replace the recipe's verifier.")]
Thresholds = Annotated[
    recipes.Thresholds | None, Option(help="One for each person, or one for all.")
]
Undersample = Annotated[int | None, Option(help="Frames kept of each stranger; 0 keeps all.")]
Augment = Annotated[int | None, Option(help="Move each eye by up to 0, 1 or 2 pixels.")]
SvmC = Annotated[float | None, Option(help="The SVM's penalty for errors.")]
SvmGamma = Annotated[float | None, Option(help="The SVM kernel's scale.")]
