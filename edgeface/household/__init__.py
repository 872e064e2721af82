"""Whom the door knows, and every change to that. `household.Household` is the way in."""
