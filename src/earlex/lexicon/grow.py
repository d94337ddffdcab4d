"""Grows ranked entries from embedded tokens: around glosses first, and then by sound alone."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from earlex.algo.grouping import best_glosses, claim_groups
from earlex.data import SECOND, Lexicon, Segments
from earlex.lexicon.describe import entry_state, gloss_groups, recognise
from earlex.lexicon.translations import Translations
from earlex.nn.neighbours import neighbours
from earlex.runtime import Runtime
from earlex.store import State

NEIGHBOURS, CLOSEST, RIVALS = 30, 4, 12
# Cosines: of a token that shares a gloss, of one that only sounds alike, and of two entries that
# are merged, with the same gloss and without.
WITH_GLOSS, BY_SOUND, MERGE_GLOSSED, MERGE = 0.45, 0.72, 0.8, 0.93
# In nats: the surprise of a gloss that starts an entry, and that of a telling one for each token.
SEED_SURPRISE, TELLING = 4.0, 6.0
# In seconds. Entries much shorter than this are mostly parts of words.
SYLLABLE = 0.22


@dataclass(frozen=True, eq=False)
class _Groups:
    """Tokens in numbered groups, and what can be said of each group."""

    of_token: np.ndarray
    size: np.ndarray
    gloss: tuple[str, ...]
    surprise: np.ndarray
    centre: np.ndarray
    """The mean direction of its tokens."""
    cohesion: np.ndarray
    """The mean cosine between two of its tokens."""

    @classmethod
    def of(
        cls, names: np.ndarray, embedded: np.ndarray, owner: np.ndarray, translations: Translations
    ) -> "_Groups":
        _, group, size = np.unique(names, return_inverse=True, return_counts=True)
        gloss, surprise = gloss_groups(translations, owner, group, len(size))
        members = np.ones(len(group), np.float32), (group, np.arange(len(group)))
        total = sparse.csr_array(members) @ embedded
        length = np.linalg.norm(total, axis=1).clip(1e-9)
        cohesion = (length**2 - size) / np.maximum(size * (size - 1), 1)
        return cls(group, size, gloss, surprise, total / length[:, None], cohesion)

    def rivals(self, strength: np.ndarray, runtime: Runtime) -> tuple[np.ndarray, ...]:
        """The groups that recur and, for each, its nearest: their numbers, their cosines (0 unless
        they are stronger), and whether they have its gloss."""
        own = np.flatnonzero(self.size > 1)
        if not len(own):
            return own, np.zeros((0, 1), int), np.zeros((0, 1)), np.zeros((0, 1), bool)
        near, cosine = neighbours(self.centre[own], self.centre[own], RIVALS, runtime)
        rank, gloss = (
            np.argsort(np.argsort(strength[own], kind="stable")),
            np.array(self.gloss)[own],
        )
        same = (gloss[near] == gloss[:, None]) & (gloss[near] != "")
        stronger = rank[near] > rank[:, None]
        return own, own[near], cosine * stronger, same & stronger


def grow(
    tokens: Segments,
    embedded: np.ndarray,
    translations: Translations,
    runtime: Runtime,
    same: np.ndarray | None = None,
) -> tuple[Lexicon, State]:
    """The lexicon of tokens with unit-length embeddings, and the state that `look_up` needs."""
    names = _first_groups(embedded, tokens.owner, translations, runtime)
    groups = _Groups.of(names, embedded, tokens.owner, translations)
    for _ in range(2):
        groups = _Groups.of(_merged(groups, runtime), embedded, tokens.owner, translations)
    if same is not None:
        groups = _Groups.of(_obeying(groups.of_token, same), embedded, tokens.owner, translations)
    confidence = _confidence(groups, tokens, runtime)
    group = groups.of_token
    fit = np.einsum("td,td->t", embedded, groups.centre[group]).clip(0, 1)
    shown = tuple(groups.gloss[g] for g in group)
    lexicon = Lexicon(
        replace(tokens, label=group), confidence[group] * fit, shown, groups.gloss, confidence
    )
    lexicon = lexicon.ranked(confidence + (groups.size > 1))
    entry = np.zeros(len(lexicon), np.int64)
    entry[group] = lexicon.tokens.label
    recurs = groups.size > 1
    state: State = {"centre": groups.centre[recurs].astype(np.float16), "entry": entry[recurs]}
    return lexicon, state | entry_state(lexicon)


def look_up(state: State, tokens: Segments, embedded: np.ndarray, runtime: Runtime) -> Lexicon:
    """New tokens under the entries that they sound like; each of the others is a new entry."""
    label, confidence = len(state["entry"]) + np.arange(len(tokens)), np.zeros(len(tokens))
    if len(state["entry"]):
        near, cosine = neighbours(embedded, state["centre"].astype(np.float32), 1, runtime)
        known = cosine[:, 0] > BY_SOUND
        label[known] = near[known, 0]
        confidence[known] = state["confidence"][state["entry"][label[known]]] * cosine[known, 0]
    return recognise(state, replace(tokens, label=label), confidence.clip(0, 1))


def _first_groups(
    embedded: np.ndarray, owner: np.ndarray, translations: Translations, runtime: Runtime
) -> np.ndarray:
    near, cosine = neighbours(embedded, embedded, NEIGHBOURS + 1, runtime)
    has, sentence = translations.has, translations.sentence[owner]
    gloss, nats, shares = best_glosses(
        near, sentence, has.indptr, has.indices, translations.chance(owner)
    )
    group = np.full(len(near), -1)
    seeds = np.argsort(-nats, kind="stable")[: np.count_nonzero(nats > SEED_SURPRISE)]
    claim_groups(seeds, near, shares & (cosine > WITH_GLOSS), gloss, group)
    seeds = np.argsort(-cosine[:, :CLOSEST].sum(1), kind="stable")
    alike = (cosine > BY_SOUND) & (np.arange(near.shape[1]) <= CLOSEST)
    claim_groups(seeds, near, alike, np.where(group < 0, -1, gloss), group)
    return np.where(group < 0, np.arange(len(group)), group)


def _merged(groups: _Groups, runtime: Runtime) -> np.ndarray:
    """New names for the tokens: each group joins the nearest larger one that is the same word."""
    own, rival, cosine, same_gloss = groups.rivals(groups.size, runtime)
    joins = cosine > np.where(same_gloss, MERGE_GLOSSED, MERGE)
    moving = joins.any(1)
    name = np.arange(len(groups.size))
    name[own[moving]] = rival[moving, joins[moving].argmax(1)]
    return name[groups.of_token]


def _obeying(group: np.ndarray, same: np.ndarray) -> np.ndarray:
    """New names under which each known word is one group, which other tokens join if most of the
    known tokens of their group are that word."""
    known = same >= 0
    (own, word), count = np.unique([group[known], same[known]], axis=1, return_counts=True)
    name, order = np.arange(group.max() + 1), np.argsort(count, kind="stable")
    name[own[order]] = len(name) + word[order]
    return np.where(known, len(name) + same, name[group])


def _confidence(groups: _Groups, tokens: Segments, runtime: Runtime) -> np.ndarray:
    """The chance that an entry is one word, that it is whole, and that no better entry has it."""
    one = 1 - (1 - groups.cohesion.clip(0, 1)) * np.exp(-groups.surprise / groups.size / TELLING)
    seconds = np.bincount(groups.of_token, tokens.duration) / groups.size / SECOND
    whole = 1 - np.exp(-((seconds / SYLLABLE) ** 2))
    strength = np.sqrt(groups.surprise + 2 * np.log(groups.size)) * groups.cohesion
    own, _, cosine, same_gloss = groups.rivals(strength, runtime)
    new = np.ones(len(groups.size))
    new[own] = 1 - 0.8 * (cosine + 0.3 * same_gloss).max(1).clip(0, 1) ** 3
    return one * whole * new * np.interp(groups.size, [1, 2, 3], [0.1, 0.4, 1])
