"""A recipe chooses one part for each stage of the pipeline."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args, get_origin, get_type_hints

from edgeface.errors import EdgefaceError
from edgeface.vision.embedders import EMBEDDERS, CosineScale, Embedder
from edgeface.vision.pinned import BODY_NETWORK, LIVENESS_NETWORKS, NETWORKS

DetectorName = Literal["haar", "yunet"]
Normalisation = Literal["none", "zero-mean", "histogram"]
Subspace = Literal["none", "pca", "lda"]
VerifierName = Literal["euclidean", "correlation", "nearest", "poly-svm", "rbf-svm"]
Thresholds = Literal["client", "global"]
Strictness = Literal["loose", "normal", "strict"]


@dataclass(frozen=True)
class Recipe:
    name: str
    detector: DetectorName
    features: Literal["dct", "dct-lda", "sface", "pixels"]
    verifier: VerifierName
    fusion: Literal["three-best", "mean"]
    normalisation: Normalisation = "none"  # of `pixels`; the other features bring their own
    subspace: Subspace = "none"
    thresholds: Thresholds = "client"
    augment_px: Literal[0, 1, 2] = 0  # how far each eye is moved to make more samples
    undersample: int = 30  # frames kept of each stranger; 0 keeps all
    svm_c: float = 32.0
    svm_gamma: float = 2.0  # for the RBF kernel, in units of 1 / mean squared distance
    liveness: bool = False  # for a door; photos are judged without it
    bodies: bool = False  # for a door too: it finds callers who show no face

    def __post_init__(self) -> None:
        for part, kind in get_type_hints(Recipe).items():
            if get_origin(kind) is Literal and getattr(self, part) not in get_args(kind):
                choices = ", ".join(map(str, get_args(kind)))
                raise EdgefaceError(f"Unknown {part} {getattr(self, part)!r}. Choose: {choices}.")
        if self.features in NETWORKS and self.detector != "yunet":
            raise EdgefaceError("SFace needs the five landmarks that only --detector yunet finds.")
        if self.liveness and self.detector != "yunet":
            raise EdgefaceError("Liveness needs the boxes of --detector yunet.")
        if self.features != "pixels" and self.normalisation != "none":
            raise EdgefaceError("--normalisation applies to eigenfaces and fisherfaces only.")
        if not (0 < self.svm_c < 1e9 and 0 < self.svm_gamma < 1e9 and self.undersample >= 0):
            raise EdgefaceError("--svm-c and --svm-gamma must be above 0, --undersample 0 or more.")

    @property
    def embedder(self) -> Embedder:
        return EMBEDDERS[self.features]

    @property
    def networks(self) -> list[str]:
        named = [part for part in (self.detector, self.features) if part in NETWORKS]
        return [*named, *LIVENESS_NETWORKS * self.liveness, *BODY_NETWORK * self.bodies]

    @property
    def scale(self) -> CosineScale | None:
        """Set if the scores are the embedder's own cosines, which need no fitting."""
        plain = (self.subspace, self.verifier) == ("none", "correlation")
        return self.embedder.scale if plain else None


RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe("sface", "yunet", "sface", "correlation", "mean"),
        Recipe("dct", "haar", "dct-lda", "poly-svm", "three-best"),
        # Exactly as published. Model files of 0.1.0 that are called `dct` have these parts.
        Recipe("dct-2008", "haar", "dct", "poly-svm", "three-best", augment_px=1),
        # Published with one global threshold, which needs more recordings than a household has.
        Recipe("dct-nn", "haar", "dct", "nearest", "three-best"),
        Recipe("eigenfaces", "haar", "pixels", "rbf-svm", "three-best", "histogram", "pca"),
        Recipe("fisherfaces", "haar", "pixels", "rbf-svm", "three-best", "histogram", "lda"),
    )
}


def recipe_named(name: str, **parts: Any) -> Recipe:
    """A stock recipe, with those of its parts replaced that are not None."""
    if name not in RECIPES:
        raise EdgefaceError(f"Unknown recipe {name!r}. Choose: {', '.join(RECIPES)}.")
    return replace(RECIPES[name], **{key: part for key, part in parts.items() if part is not None})
