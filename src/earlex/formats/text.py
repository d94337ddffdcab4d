"""Text files in whatever encoding they were saved."""

import math
from collections.abc import Sequence
from pathlib import Path

from charset_normalizer import from_bytes

from earlex.errors import EarlexError

# With every encoding open to it, the detector takes UTF-8 full of phonetic letters for Korean.
ENCODINGS = ("utf_8", "utf_16", "cp1252", "cp1251")


def read_text(path: Path) -> str:
    """The file's text, without a byte-order mark."""
    try:
        return text_of(path.read_bytes(), path)
    except OSError as error:
        raise EarlexError(f"{path}: {error.strerror}") from error


def text_of(data: bytes, path: Path, encodings: Sequence[str] = ENCODINGS) -> str:
    matches = from_bytes(data, threshold=math.inf, cp_isolation=list(encodings))
    # Valid UTF-8 is UTF-8, however odd its letters look.
    match = min(matches, key=lambda m: "utf_8" not in m.could_be_from_charset, default=None)
    if match is None:
        raise EarlexError(f"{path}: not a text file")
    return str(match)
