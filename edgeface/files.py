"""Writing files that hold personal data."""

import os
import tempfile
from pathlib import Path


def write_private(path: Path, content: bytes) -> None:
    """Replace `path` with a file that only its owner can read. A crash leaves the old one whole."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".edgeface-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
