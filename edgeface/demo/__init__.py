"""A whole door on one machine, with no camera, broker or download."""
