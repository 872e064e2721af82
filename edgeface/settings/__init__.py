"""The settings: their classes, their file, and editing it."""
