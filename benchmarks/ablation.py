"""Prints what each part of the default method adds: its scores with that part taken out."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.common import arguments, percent, print_table, read_rows, write_rows
from earlex import metrics
from earlex.formats.alignments import read_alignments
from earlex.formats.glosses import read_glosses
from earlex.pipeline.prepare import prepare
from earlex.pipeline.settings import Settings
from earlex.runtime import Runtime
from earlex.words.grounded.method import Grounded
from earlex.words.method import Material

GROUNDED, LEXICON = "earlex.words.grounded", "earlex.lexicon"
# The settings, and the names in the source, that take each part out.
WITHOUT: dict[str, dict[str, Any]] = {
    "nothing": {},
    "all learning": {"rounds": 0},
    "rounds after the first": {"rounds": 1},
    "pairs by meaning": {"partners": 0},
    "pairs by sound": {"neighbours": 0},
    "the learned space": {f"{GROUNDED}.space.Space.learned_axes": lambda s, *_: s.first_axes()},
    "the shipped phone vectors": {f"{GROUNDED}.rounds.PHONE_WEIGHT": 0},
    "anchors at pauses": {f"{GROUNDED}.rounds.ANCHOR_WEIGHT": 0},
    "the pull of known edges": {f"{GROUNDED}.teacher.EDGE_PULL": 0},
    "the shipped curve in the mix": {f"{GROUNDED}.method._trust": lambda *_: 0.0},
    "the matches' own votes": {f"{GROUNDED}.rounds.DETECTOR_VOTES": 1e9},
    "the learned embedding": {"earlex.nn.embedder.MOST_STEPS": 0},
    "groups around glosses": {f"{LEXICON}.grow.SEED_SURPRISE": np.inf},
    "linking by sound": {f"{LEXICON}.linkage.MOST_ROUNDS": 0},
    "merging": {f"{LEXICON}.grow.MERGE": 2, f"{LEXICON}.grow.MERGE_GLOSSED": 2},
}
# These come after the rounds of learning, which need not be done again for them.
LATE = LEXICON, "earlex.nn.embedder", f"{GROUNDED}.method"
# A folder, and the rows of its table.
CORPORA = {
    "Mboshi": ("mboshi", slice(None)),
    "20 minutes of it": ("mboshi", slice(4200, 4590)),
    "20 minutes of Arctic": ("arctic", slice(390)),
}
Trial = Callable[[dict[str, Any]], list[object]]


def trial(material: Material, corpus: Path, scratch: Path) -> Trial:
    words, phones = (
        read_alignments(corpus / name).select(material.corpus.ids)
        for name in ("gold.wrd", "gold.phn")
    )
    listed = read_glosses(corpus / "glosses.tsv") if (corpus / "glosses.tsv").exists() else None

    def scores(changes: dict[str, Any]) -> list[object]:
        with ExitStack() as stack:
            for name in (name for name in changes if "." in name):
                stack.enter_context(patch(name, changes[name]))
            method = Grounded(**{name: changes[name] for name in changes if "." not in name})
            late = all(name.startswith(LATE) for name in changes)
            _, lexicon = method.fit(material, Runtime(scratch=scratch if late else None))
        found = metrics.lexicon_scores(lexicon.tokens, words, lexicon.gloss, listed).values()
        token = percent(metrics.boundary_and_token(lexicon.tokens, words, phones), "token")
        counts = ", ".join(str(count) for count in found if count is not None)
        return [token, f"{counts} ({np.sum(lexicon.count > 2)})"]

    return scores


def trials(data: Path, work: Path, scratch: Path) -> Iterator[Trial]:
    for title, (name, rows) in CORPORA.items():
        table = write_rows(read_rows(data / name)[rows], work / "ablation.tsv")
        prepared = prepare([table], None, None, Settings.of("grounded", {}), Runtime())
        yield trial(prepared.material, data / name, scratch / title)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("rows", nargs="*", default=list(WITHOUT), help=f"of {list(WITHOUT)}")
    args = parser.parse_args()
    header = [f"{name}: {score}" for name in CORPORA for score in ("token F", "lexicon")]
    with TemporaryDirectory() as scratch:
        ready = list(trials(args.data, args.work, Path(scratch)))
        rows = ([part, *(cell for t in ready for cell in t(WITHOUT[part]))] for part in args.rows)
        print_table(["without", *header], rows)
