"""Vectors to scores: recipes, verifiers and the model file."""
