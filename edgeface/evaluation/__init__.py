"""How good a recipe is: protocols, metrics and the report."""
