"""Grows ranked entries from embedded tokens: around glosses first, and then by sound alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from earlex.algo.grouping import best_glosses, claim_groups, dot_pairs
from earlex.data import Lexicon, Segments
from earlex.lexicon.confidence import confidence_of
from earlex.lexicon.describe import entry_state, recognise
from earlex.lexicon.groups import Groups
from earlex.lexicon.linkage import linked
from earlex.lexicon.translations import Translations
from earlex.nn.neighbours import neighbours
from earlex.runtime import Runtime
from earlex.store import State

# How many of a token's nearest may share its gloss, and may be linked to it by sound.
NEIGHBOURS, LINKS = 30, 10
# Cosines: of a token that shares a gloss, of a new token with its entry's centre, and of two
# entries that are merged, with the same gloss and without.
WITH_GLOSS, NEARNESS, MERGE_GLOSSED, MERGE = 0.5, 0.65, 0.82, 0.93
# In nats: the surprise of a gloss that starts an entry.
SEED_SURPRISE = 4.0


def grow(
    tokens: Segments,
    embedded: np.ndarray,
    firmness: np.ndarray,
    translations: Translations,
    runtime: Runtime,
    known: Sequence[np.ndarray] = (),
) -> tuple[Lexicon, State]:
    """The lexicon of tokens with unit-length embeddings, and the state that `look_up` needs.

    `firmness` is as in `confidence_of`. Each of `known` numbers the tokens by their words, with -1
    where they are not known; a later one overrules an earlier.
    """
    near, cosine = neighbours(embedded, embedded, NEIGHBOURS + 1, runtime)
    names = _around_glosses(near, cosine, tokens.owner, translations)
    names = linked(names, embedded, near[:, : LINKS + 1])
    for _ in range(2):
        names = _merged(Groups.of(names, embedded, tokens.owner, translations), runtime)
    for word in known:
        names = _obeying(names, word)
    groups = Groups.of(names, embedded, tokens.owner, translations)
    confidence = confidence_of(groups, firmness, runtime)
    group, gloss = groups.of_token, groups.glosses.text
    fit = dot_pairs(embedded, np.arange(len(group)), groups.centre, group).clip(0, 1)
    shown = tuple(gloss[g] for g in group)
    lexicon = Lexicon(
        replace(tokens, label=group), confidence[group] * fit, shown, gloss, confidence
    )
    recurs = groups.size > 1
    lexicon = lexicon.ranked(confidence + recurs)
    entry = np.zeros(len(lexicon), np.int64)
    entry[group] = lexicon.tokens.label
    centre = groups.centre[recurs].astype(np.float16)
    state: State = {"centre": centre, "entry": entry[recurs], "nearness": np.array(NEARNESS)}
    return lexicon, state | entry_state(lexicon)


def look_up(state: State, tokens: Segments, embedded: np.ndarray, runtime: Runtime) -> Lexicon:
    """New tokens under the entries that they sound like; each of the others is a new entry."""
    label, confidence = len(state["entry"]) + np.arange(len(tokens)), np.zeros(len(tokens))
    if len(state["entry"]):
        near, cosine = neighbours(embedded, state["centre"].astype(np.float32), 1, runtime)
        known = cosine[:, 0] > state["nearness"]
        label[known] = near[known, 0]
        confidence[known] = state["confidence"][state["entry"][label[known]]] * cosine[known, 0]
    return recognise(state, replace(tokens, label=label), confidence.clip(0, 1))


def _around_glosses(
    near: np.ndarray, cosine: np.ndarray, owner: np.ndarray, translations: Translations
) -> np.ndarray:
    """Names for the tokens: near ones that share a surprising translation word have the same."""
    has, sentence = translations.has, translations.sentence[owner]
    gloss, nats, shares = best_glosses(
        near, sentence, has.indptr, has.indices, translations.chance(owner)
    )
    seeds = np.argsort(-nats, kind="stable")[: np.count_nonzero(nats > SEED_SURPRISE)]
    group = claim_groups(seeds, near, shares & (cosine > WITH_GLOSS), gloss)
    return np.where(group < 0, np.arange(len(group)), group)


def _merged(groups: Groups, runtime: Runtime) -> np.ndarray:
    """New names for the tokens: each group joins the nearest larger one that is the same word."""
    own, rival, cosine, same_gloss = groups.rivals(groups.size, runtime)
    joins = cosine > np.where(same_gloss, MERGE_GLOSSED, MERGE)
    moving = joins.any(1)
    name = np.arange(len(groups.size))
    name[own[moving]] = rival[moving, joins[moving].argmax(1)]
    return name[groups.of_token]


def _obeying(group: np.ndarray, word: np.ndarray) -> np.ndarray:
    """New names under which each known word is one group. The other tokens of a group follow the
    word that most of its known ones are."""
    known = word >= 0
    (own, said), count = np.unique([group[known], word[known]], axis=1, return_counts=True)
    name, order = np.arange(group.max() + 1), np.argsort(count, kind="stable")
    name[own[order]] = len(name) + said[order]
    return np.where(known, len(name) + word, name[group])
