"""The table of right glosses that lexicons are scored against."""

from pathlib import Path

from earlex.errors import EarlexError
from earlex.formats.alignments import cells
from earlex.formats.text import read_text


def read_glosses(path: Path) -> dict[str, set[str]]:
    """Each word's glosses, from a table with the columns `word` and `gloss`, a pair on each row."""
    lines = read_text(path).splitlines()
    for at, line in enumerate(lines):
        for separator in "\t;,":
            header = [cell.casefold() for cell in cells(line, separator)]
            if "word" in header and "gloss" in header:
                word, gloss = header.index("word"), header.index("gloss")
                glosses: dict[str, set[str]] = {}
                for below in lines[at + 1 :]:
                    row = cells(below, separator) + [""] * len(header)
                    if row[word] and row[gloss]:
                        glosses.setdefault(row[word], set()).add(row[gloss])
                return glosses
    raise EarlexError(f"{path}: no header with the columns `word` and `gloss`")
