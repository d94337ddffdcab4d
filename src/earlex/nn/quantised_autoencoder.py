"""The networks of a VQ-VAE (van den Oord, Vinyals and Kavukcuoglu, 2017)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from earlex.nn.codebook import centroids, nearest

CODE, VOICE, DECODER = 16, 16, 256
COMMITMENT = 0.25
# Each step moves a code, and its share of the vectors, this far towards that of the batch.
PACE = 0.05
# A code is dead when it has less than this part of an even share.
DEAD = 0.1


class Codebook(nn.Module):
    """Codes of unit length that follow the mean of their vectors."""

    codes: Tensor
    share: Tensor

    def __init__(self, count: int) -> None:
        super().__init__()
        self.register_buffer("codes", torch.zeros(count, CODE))
        self.register_buffer("share", torch.zeros(count))

    @torch.no_grad()
    def learn(self, vectors: Tensor) -> None:
        """A dead code starts again at one of the vectors. At first all are dead."""
        count = len(self.codes)
        dead = self.share < DEAD / count
        drawn = vectors[torch.randint(len(vectors), (count,))]
        codes = torch.where(dead[:, None], drawn, self.codes)
        index = nearest(vectors, codes)[0]
        self.codes = functional.normalize(codes.lerp(centroids(vectors, index, codes), PACE))
        share = torch.bincount(index, minlength=count) / len(index)
        self.share = self.share.masked_fill(dead, 1 / count).lerp(share, PACE)

    def forward(self, vectors: Tensor) -> Tensor:
        return self.codes[nearest(vectors.flatten(0, -2), self.codes)[0]].view_as(vectors)


class _Layer(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, width, batch_first=True, bidirectional=True)
        self.norm = nn.BatchNorm1d(2 * width)

    def forward(self, frames: Tensor) -> Tensor:
        heard = self.lstm(frames)[0]
        return self.norm(heard.flatten(0, 1)).view(heard.shape)


class Quantiser(nn.Module):
    """From (batch, time, inputs) to unit vectors, one for `stride` frames, and their codebook."""

    def __init__(self, inputs: int, stride: int, width: int, layers: int, count: int) -> None:
        super().__init__()
        self.inputs, self.stride = inputs, stride
        sizes = [inputs, *[2 * width] * layers]
        self.below = nn.Sequential(*(_Layer(size, width) for size in sizes[:-1]))
        self.above = _Layer(stride * sizes[-1], width)
        self.out = nn.Linear(2 * width, CODE, bias=False)
        self.book = Codebook(count)

    def forward(self, frames: Tensor) -> Tensor:
        joined = self.below(frames).unflatten(1, (-1, self.stride)).flatten(2)
        return functional.normalize(self.out(self.above(joined)).float(), dim=2)


class Autoencoder(nn.Module):
    """A quantiser, and the decoder that trains it. The decoder is told who speaks."""

    def __init__(self, quantiser: Quantiser, speakers: int, jitter: float, noise: float) -> None:
        super().__init__()
        self.quantiser, self.jitter, self.noise = quantiser, jitter, noise
        self.voices = nn.Embedding.from_pretrained(torch.zeros(speakers, VOICE), freeze=False)
        self.decoder = nn.Sequential(
            nn.Linear(CODE + VOICE, DECODER),
            nn.ReLU(),
            nn.Linear(DECODER, quantiser.stride * quantiser.inputs),
        )

    def loss(self, crops: Tensor, real: Tensor, speaker: Tensor, dtype: torch.dtype) -> Tensor:
        """`real` is false where a crop is padding. It also moves the codebook a step."""
        fast = torch.autocast(crops.device.type, dtype, dtype != torch.float32)
        # One part of the noise lasts for the whole crop, as a room or a voice does.
        noise = self.noise * (torch.randn_like(crops) + torch.randn_like(crops[:, :1]))
        with fast:
            vectors = self.quantiser(crops + noise * real[..., None])
        spoken = real.unflatten(1, (-1, self.quantiser.stride)).any(2)
        self.quantiser.book.learn(vectors[spoken])
        gap = self.quantiser.book(vectors) - vectors
        codes = _jittered(vectors + gap.detach(), self.jitter) * CODE**0.5
        voices = self.voices(speaker)[:, None].expand(-1, codes.shape[1], -1)
        with fast:
            rebuilt = self.decoder(torch.cat([codes, voices], 2))
        error = (rebuilt.float().view_as(crops) - crops).square().mean(2)
        return error[real].mean() + COMMITMENT * gap.square().sum(2)[spoken].mean()


def _jittered(codes: Tensor, chance: float) -> Tensor:
    """Each code gives way to a neighbour by that chance (Chorowski et al., 2019)."""
    draw = torch.rand_like(codes[..., :1])
    padded = functional.pad(codes, (0, 0, 1, 1), "replicate")
    neighbours = torch.where(draw < chance / 2, padded[:, :-2], padded[:, 2:])
    return torch.where(draw < chance, neighbours, codes)
