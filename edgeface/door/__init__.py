"""Scores to events: tracks, evidence and visits. No I/O, and no clock but the frames' own."""
