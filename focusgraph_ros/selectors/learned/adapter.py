"""The weights that the selector adds to its LLM."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

ID_FREQUENCIES = 32
NEIGHBOURS = 3
MATCH_SCALE = 20.0
POINTER_WIDTH = 64
CAPTION, QUESTION = 0, 1


class Adapter(nn.Module):
    """Takes the encoder's vectors to the LLM's space (the paper's f_cap), and holds the added tokens.

    All that it gives has about unit length.
    """

    means: Tensor
    whitening: Tensor

    def __init__(self, encoder_width: int, width: int) -> None:
        super().__init__()
        self.register_buffer("means", torch.zeros(2, encoder_width))
        self.register_buffer("whitening", nn.init.orthogonal_(torch.empty(encoder_width, width)))
        self.mlp = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, width))
        self.markers = nn.ParameterDict(
            {name: torch.randn(width) / width**0.5 for name in ("clip", "end_of_clip", "answer", "end")}
        )
        self.numbers = nn.Linear(2 * ID_FREQUENCIES + 1, width, bias=False)
        nn.init.normal_(self.numbers.weight, std=(2 * ID_FREQUENCIES * width) ** -0.5)
        nn.init.zeros_(self.mlp[2].weight)
        nn.init.zeros_(self.mlp[2].bias)

    def fit(self, captions: Tensor, questions: Tensor) -> None:
        """Centre and whiten, before training: what captions share would swamp what sets them apart."""
        self.means = torch.stack([captions.mean(0), questions.mean(0)])
        centred = torch.cat([captions - self.means[CAPTION], questions - self.means[QUESTION]])
        variances, axes = torch.linalg.eigh(centred.T @ centred / len(centred))
        shrunk = variances.clamp(min=0) + 4 * variances.mean() + 1e-6
        self.whitening = axes * shrunk.rsqrt() @ axes.T @ self.whitening

    def forward(self, vectors: Tensor, kind: int = CAPTION) -> Tensor:
        whitened = functional.normalize((vectors - self.means[kind]) @ self.whitening, dim=-1)
        return functional.normalize(whitened + self.mlp(whitened), dim=-1)

    def ids(self, count: int) -> Tensor:
        """One token for each id. Each is made from its number, so ids that training seldom met work too."""
        number = torch.arange(count, device=self.means.device)[:, None]
        angles = number * torch.logspace(0.3, -3, ID_FREQUENCIES, device=number.device)
        return self.numbers(torch.cat([angles.sin(), angles.cos(), number.log1p()], 1))


class Pointer(nn.Module):
    """Scores ids by their clips, so that a small LLM need not learn to copy them.

    The LLM weighs how well the question matches each clip and its neighbours, and adds a term of its own.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weights = nn.Linear(width, 2 * NEIGHBOURS + 1)
        self.query = nn.Linear(width, POINTER_WIDTH)
        self.key = nn.Linear(2 * width, POINTER_WIDTH)
        self.end = nn.Linear(width, 1)
        nn.init.zeros_(self.weights.weight)
        nn.init.zeros_(self.weights.bias)

    def forward(self, states: Tensor, matches: Tensor, clip_states: Tensor, ids: Tensor) -> Tensor:
        states, clip_states = (functional.normalize(each, dim=-1) for each in (states, clip_states))
        nearby = functional.pad(matches, (NEIGHBOURS, NEIGHBOURS)).unfold(1, 2 * NEIGHBOURS + 1, 1)
        matched = (nearby * self.weights(4 * states)[:, None]).sum(-1)
        own = self.query(states) @ self.key(torch.cat([clip_states, ids], 1)).T
        return MATCH_SCALE * torch.cat([matched + own, self.end(states)], 1)
