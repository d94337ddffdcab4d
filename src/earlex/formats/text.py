"""Text files in whatever encoding they were saved."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from charset_normalizer import from_bytes

from earlex.errors import EarlexError

# With every encoding open to it, the detector takes UTF-8 full of phonetic letters for Korean.
ENCODINGS = ("utf_8", "utf_16", "cp1252", "cp1251")
# In a few lines it cannot tell the last two apart. The wrong one has Cyrillic letters among Latin
# ones, or words of nothing but accented letters.
_MISREAD = re.compile(
    r"(?i)[a-z][Ѐ-ӿ]|[Ѐ-ӿ][a-z]|[a-z] [Ѐ-ӿ] [a-z]|(?<![a-z])[³¸º¿à-ÿ]{2,}(?![a-z])"
)


def read_text(path: Path) -> str:
    """The file's text, without a byte-order mark."""
    try:
        return text_of(path.read_bytes(), path)
    except OSError as error:
        raise EarlexError(f"{path}: {error.strerror}") from error


def text_of(data: bytes, path: Path, encodings: Sequence[str] = ENCODINGS) -> str:
    matches = from_bytes(data, threshold=math.inf, cp_isolation=list(encodings))
    if not matches:
        raise EarlexError(f"{path}: not a text file")
    # Valid UTF-8 is UTF-8, however odd its letters look.
    texts = [str(m) for m in matches if {"utf_8", "utf_16"} & set(m.could_be_from_charset)]
    texts = texts or list(map(str, matches))
    if len(texts) == 1:
        return texts[0]
    (fewest, best), (most, _) = sorted((len(_MISREAD.findall(text)), text) for text in texts)[:2]
    if 2 * fewest >= most:
        raise EarlexError(f"{path}: it may be Windows-1252 or Windows-1251; save it as UTF-8")
    return best
