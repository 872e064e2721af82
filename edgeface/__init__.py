"""Tells a home who is at the door."""

__version__ = "0.3.0"
