"""Goes on training the boundary detector, on words whose edges are known."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_dilation
from torch import Tensor
from torch.nn import functional

from earlex.data import Frames, Segments, ranges
from earlex.nn.detector import CROPS, DILATIONS, Detector, Tape
from earlex.nn.trainer import Schedule, train, weights
from earlex.runtime import Runtime
from earlex.store import State, part, prefixed
from earlex.words.grounded import cuts
from earlex.words.grounded.known import Known

TITLE = "Learning from known words"
# Steps for each known edge inside a stretch, and their limits. A handful of edges can mislead.
STEPS_PER_EDGE, LEAST_STEPS, MOST_STEPS = 0.5, 35, 900
# The detector's count of words weighs as much as so many transcribed words.
PRIOR_WORDS = 50


def learn(
    known: Segments,
    frames: Frames,
    first: np.ndarray,
    curve: np.ndarray,
    state: State,
    runtime: Runtime,
) -> tuple[State, np.ndarray]:
    """The method's state with a new `detector` and `height`, and its new curve.

    `first` is the shipped detector's curve, which has the weight `state["trust"]` in `curve`.
    It is this mix that is trained to fit the known words. With nothing to learn, both come back
    as they were given.
    """
    spans, trust = (
        Known.of(frames, replace(known, label=np.arange(len(known)))),
        float(state["trust"]),
    )
    inner = np.setdiff1d([spans.first, spans.stop], frames.offsets)
    steps = min(round(STEPS_PER_EDGE * len(inner)), MOST_STEPS)
    if steps < LEAST_STEPS or trust == 1:
        return state, curve
    words = _word_count(frames, spans, cuts.edges_above(frames, curve, float(state["height"])))
    # The last place stands for the gaps of the tape.
    inside = np.zeros(len(frames) + 1, bool)
    inside[ranges(spans.first, np.minimum(spans.stop + 1, len(frames)))] = True
    tape, detector = Tape.of(frames), Detector.of(part("detector", state))
    near = Tape(frames, tape.rows[binary_dilation(inside[tape.rows], iterations=sum(DILATIONS))])
    target = _nearness(len(inside), _exact_edges(frames, known, spans))

    def loss(step: int) -> Tensor:
        rows = near.crops(runtime.rng(TITLE, "crops", step))[: CROPS // 2]
        logits = near.run(detector, rows, runtime)[0][..., 0]
        shipped, wanted, weight = map(logits.new_tensor, (first[rows], target[rows], inside[rows]))
        mixed = logits.lerp(shipped, trust)
        return functional.binary_cross_entropy_with_logits(mixed, wanted, weight)

    train(detector, loss, Schedule(steps, 2e-3, decay=0.1), runtime, TITLE)
    curve = trust * first + (1 - trust) * tape.curve(detector, runtime)
    height = np.array(cuts.height_for(frames, curve, words))
    return state | prefixed("detector", weights(detector)) | {"height": height}, curve


def _exact_edges(frames: Frames, known: Segments, spans: Known) -> np.ndarray:
    """In rows and fractions of one. The labels of `spans` are their places in `known`."""
    rounded = frames.segments(spans.first, spans.stop)
    late = np.append(known.start[spans.label] - rounded.start, known.end[spans.label] - rounded.end)
    return np.append(spans.first, spans.stop) + (late / frames.hop).clip(-0.5, 0.5)


def _nearness(rows: int, edges: np.ndarray) -> np.ndarray:
    """For each row, a bell over its distance from the nearest edge."""
    edges, row = np.union1d(edges, [-np.inf, np.inf]), np.arange(rows)
    after = np.searchsorted(edges, row)
    return np.exp(-0.5 * np.minimum(edges[after] - row, row - edges[after - 1]) ** 2)


def _word_count(frames: Frames, spans: Known, edges: np.ndarray) -> float:
    """The detector's count of words, put right by its error in sentences that are wholly known.

    Single words say nothing of the rate: the long ones are those that get confirmed or elicited.
    """
    bounds = frames.offsets[frames.speech.offsets]
    given, cut = (np.diff(np.searchsorted(rows, bounds)) for rows in (spans.first, edges))
    owner = np.searchsorted(bounds, spans.first, side="right") - 1
    covered = np.bincount(owner, spans.stop - spans.first, len(given))
    whole = (given > 2) & (covered > 0.9 * np.diff(bounds))
    return cut.sum() * (given[whole].sum() + PRIOR_WORDS) / (cut[whole].sum() + PRIOR_WORDS)
