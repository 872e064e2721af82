"""Distinct valid models, without the cost of training each."""

from dataclasses import replace

from edgeface.model.file import load_model, save_model
from edgeface.model.person import person_named


def variant(household, path, name):
    """The household's model with its first member renamed. Returns the new id."""
    model = load_model(household.model)
    return save_model(replace(model, people=(person_named(name), *model.people[1:])), path)
