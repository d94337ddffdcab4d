"""Text files in whatever encoding they were saved."""

from pathlib import Path

from charset_normalizer import from_bytes

from earlex.errors import EarlexError


def read_text(path: Path) -> str:
    """The file's text, without a byte-order mark."""
    try:
        match = from_bytes(path.read_bytes()).best()
    except OSError as error:
        raise EarlexError(f"{path}: {error.strerror}") from error
    if match is None:
        raise EarlexError(f"{path}: not a text file")
    return str(match)
