"""A model in words."""

from edgeface.model.model import Model


def describe(model: Model) -> str:
    recipe = model.recipe
    parts = [recipe.detector, recipe.features, recipe.normalisation, recipe.subspace]
    stages = ", ".join(part for part in (*parts, recipe.verifier, recipe.fusion) if part != "none")
    return "\n".join(
        [
            f"Model       {model.id}",
            f"Recipe      {recipe.name} ({stages})",
            f"Strictness  {model.strictness}",
            f"Liveness    {'on' if recipe.liveness else 'off'}",
            f"No face     {'announced' if recipe.bodies else 'not seen'}",
            f"People      {len(model.people)}",
            *(_member(model, member) for member in range(len(model.people))),
        ]
    )


def _member(model: Model, member: int) -> str:
    person, needed = model.people[member], model.usual_threshold(member)
    named = f"named from score {needed:.2f}"
    if model.concern(member) == "double":
        named = "never named, since another member has the same face"
    return f"  {person.name} ({person.id}): faces {model.face_counts[member]}, {named}"
