"""A model in words."""

from edgeface.model.model import Model


def describe(model: Model) -> str:
    recipe = model.recipe
    parts = [recipe.detector, recipe.features, recipe.normalisation, recipe.subspace]
    stages = ", ".join(part for part in (*parts, recipe.verifier, recipe.fusion) if part != "none")
    people = zip(model.people, model.face_counts, model.calibration.accept, strict=False)
    return "\n".join(
        [
            f"Model       {model.id}",
            f"Recipe      {recipe.name} ({stages})",
            f"Strictness  {model.strictness}",
            f"People      {len(model.people)}",
            *(
                f"  {person.name} ({person.id}): faces {faces}, named from score {accept:.2f}"
                for person, faces, accept in people
            ),
        ]
    )
