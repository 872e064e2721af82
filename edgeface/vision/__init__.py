"""Frames to vectors: detect, register, judge quality, extract features."""
