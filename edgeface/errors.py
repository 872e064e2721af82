"""The one exception that users see."""


class EdgefaceError(Exception):
    """Something the user can put right. The message names the cause and the remedy."""
