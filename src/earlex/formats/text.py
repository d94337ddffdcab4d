"""Text files in whatever encoding they were saved."""

from pathlib import Path

from charset_normalizer import from_bytes

from earlex.errors import EarlexError

# With every encoding open to it, the detector takes UTF-8 full of phonetic letters for Korean.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1251"]


def read_text(path: Path) -> str:
    """The file's text, without a byte-order mark."""
    try:
        match = from_bytes(path.read_bytes(), threshold=1.0, cp_isolation=ENCODINGS).best()
    except OSError as error:
        raise EarlexError(f"{path}: {error.strerror}") from error
    if match is None:
        raise EarlexError(f"{path}: not a text file")
    return str(match)
