"""The exceptions that users see."""


class EdgefaceError(Exception):
    """Something the user can put right. The message names the cause and the remedy."""

    exit_code = 1


class BadSettings(EdgefaceError):
    """A service cannot start. The exit code tells its supervisor that trying again is no use."""

    exit_code = 78  # EX_CONFIG
