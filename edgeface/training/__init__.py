"""Gallery to model: reading, augmentation, fitting and calibration."""
