"""The two ways to turn attention into predictions of units: blending words, or holding one."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from earlex.algo.holding import posterior

TINY = 1e-8


class Aligned(NamedTuple):
    loss: Tensor
    """`[batch, units]`. Its gradient is that of the negative log-likelihood."""
    matrix: Tensor
    """The soft alignment, `[batch, heads, units, words]`."""
    attention: Tensor
    """The network's own weights, of the same shape, for guidance to act on."""
    joined: Tensor
    """The chance that each unit but the first continues a word, `[batch, heads, units - 1]`."""


def blended(logits: Tensor, attention: Tensor, target: Tensor) -> Aligned:
    """The published way: the network has mixed the words, and predicts from the mixture."""
    loss = functional.cross_entropy(logits.flatten(0, 1), target.flatten(), reduction="none")
    joined = (attention[:, :, 1:] * attention[:, :, :-1]).sum(3)
    return Aligned(loss.view_as(target), attention, attention, joined)


def held(logits: Tensor, attention: Tensor, target: Tensor, opens: Tensor, real: Tensor) -> Aligned:
    """Each word predicts the unit on its own, and the word in charge is a hidden Markov state.

    `logits` is `[batch, units, words, symbols + 1]`; the last says whether the word holds on.
    No word is held where `opens` is true. The loss is that of EM, which has the same gradient as
    the likelihood, so the recursion needs none.
    """
    symbols, gate = logits.split([logits.shape[3] - 1, 1], 3)
    index = target[:, :, None, None].expand(-1, -1, logits.shape[2], 1)
    emit = symbols.log_softmax(3).gather(3, index)[..., 0].float()
    gate, free = gate[..., 0].float() + 1, ~opens[:, :, None]
    hold = gate.sigmoid() * free
    given = attention, emit.exp(), hold, real.sum(1)
    found = posterior(*(tensor.detach().cpu().numpy() for tensor in given))
    at, kept = (torch.from_numpy(array).to(logits.device) for array in found)
    before = functional.pad(at[:, :, :-1], (0, 0, 1, 0))
    loss = -((at - kept) * (attention + TINY).log()).mean(1) - at.mean(1) * emit
    loss = loss + (before.mean(1) * functional.softplus(gate) - kept.mean(1) * gate) * free
    joined = (before * (hold[:, None] + (1 - hold[:, None]) * attention)).sum(3)[:, :, 1:]
    return Aligned(loss.sum(2), at, attention, joined)
