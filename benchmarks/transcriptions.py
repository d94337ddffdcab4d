"""What transcriptions and a dictionary add, and what wrong ones cost (docs/transcriptions.md).

python -m benchmarks.transcriptions [CASE...]
"""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from lxml import etree

from benchmarks.common import (
    arguments,
    measure,
    percent,
    print_table,
    read_rows,
    write_rows,
)
from earlex.data import Lexicon, Segments
from earlex.formats.alignments import read_alignments
from earlex.formats.glosses import read_glosses
from earlex.formats.writers.markup import child
from earlex.metrics.common import overlaps, shared_span
from earlex.metrics.lexicon import fold

# A corpus, the number of its transcribed utterances, and what else is special.
CASES = (
    "mboshi-0 mboshi-1 mboshi-5 mboshi-20 mboshi-100 mboshi-600 mboshi-600-spoiled"
    " mboshi-600-shifted mboshi-0-dictionary mboshi-100-dictionary"
    " arctic-0 arctic-20 arctic-100 arctic-100-shifted"
).split()
ARCTIC_SCORED = 300
HEADER = (
    "Case",
    "Token F",
    "Entries spelled",
    "% right",
    "Other words spelled",
    "% right",
    "Seconds",
)


def read_transcriptions(path: Path) -> dict[str, str]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {row["id"]: row["transcription"] for row in rows if row["transcription"]}


def transcriptions(corpus: Path, count: int, kind: str) -> dict[str, str]:
    if corpus.name == "arctic":
        words = defaultdict(list)
        for id_, _, _, word in read_alignments(corpus / "gold.wrd").without_pauses().rows():
            words[id_].append(word)
        given = {id_: " ".join(words[id_]) for id_ in list(words)[:count]}
    else:
        given = read_transcriptions(corpus / f"corpus-{max(count, 100)}-transcribed.tsv")
    ids = list(given)[:: len(given) // count] if count else []
    texts = [given[id_] for id_ in ids]
    if kind == "shifted":
        texts = texts[1:] + texts[:1]
    if kind == "spoiled":  # a tenth are swapped, and a tenth are cut to their first half
        texts[::10] = texts[::10][::-1]
        texts[5::10] = [" ".join(t.split()[: len(t.split()) // 2]) for t in texts[5::10]]
    return dict(zip(ids, texts, strict=True))


def write_dictionary(corpus: Path, path: Path) -> Path:
    """The words that have reference glosses, each in its commonest spelling."""
    text = " ".join(read_transcriptions(corpus / "transcriptions.tsv").values())
    usual = {fold(word): word for word, _ in reversed(Counter(text.lower().split()).most_common())}
    root = etree.Element("lift", version="0.13")
    for word, glosses in read_glosses(corpus / "glosses.tsv").items():
        entry = child(root, "entry")
        child(
            child(child(entry, "lexical-unit"), "form", lang="mdw"), "text", usual.get(word, word)
        )
        for gloss in sorted(glosses):
            child(child(child(entry, "sense"), "gloss", lang="fr"), "text", gloss)
    path.write_bytes(etree.tostring(root))
    return path


def spelling_scores(lexicon: Lexicon, gold: Segments, transcribed: set[str]) -> Iterator[object]:
    """How many entries are spelled and the share that are right, and the same for the words of
    utterances with no transcription."""
    tokens = lexicon.tokens
    token, word = overlaps(tokens, gold)
    start, end = shared_span(tokens, gold, token, word)
    same = 3 * (end - start) > tokens.duration[token] + gold.duration[word]
    said = np.full(len(tokens), "", object)
    said[token[same]] = [fold(gold.names[label]) for label in gold.label[word[same]]]
    entries = [
        np.mean(said[lexicon.examples(entry)] == fold(spelling)) >= 0.5
        for entry, spelling in enumerate(lexicon.spelling)
        if spelling
    ]
    words = [
        said[i] == fold(spelling)
        for i, spelling in enumerate(lexicon.token_spelling)
        if spelling and tokens.ids[tokens.owner[i]] not in transcribed
    ]
    for right in (entries, words):
        yield from (len(right), round(100 * np.mean(right)) if right else "")


def run_case(case: str, data: Path, work: Path) -> list[object]:
    name, count, kind = [*case.split("-"), ""][:3]
    corpus, folder = data / name, work / "transcriptions"
    given, rows = transcriptions(corpus, int(count), kind), read_rows(corpus)
    table = [row | {"transcription": given.get(row["id"], "")} for row in rows]
    inputs = [write_rows(table, folder / f"{case}.tsv")]
    if kind == "dictionary":
        inputs.append(write_dictionary(corpus, folder / "mboshi.lift"))
    done = measure(*inputs, "--speech", corpus / "speech.vad", out=folder / case)
    scored = [row["id"] for row in rows[-ARCTIC_SCORED:]]
    if name == "mboshi":
        scored = (corpus / "dev.ids").read_text().split()
    gold = read_alignments(corpus / "gold.wrd").without_pauses().select(done.run.corpus.ids)
    spelled = spelling_scores(done.run.lexicon, gold, set(given))
    return [case, percent(done.scores(corpus, scored), "token"), *spelled, round(done.seconds)]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=", ".join(CASES))
    args = parser.parse_args()
    print_table(HEADER, (run_case(case, args.data, args.work) for case in args.cases))


if __name__ == "__main__":
    main()
