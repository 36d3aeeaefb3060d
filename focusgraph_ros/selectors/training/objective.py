"""Equation 2, for the ids that answer each question and for captions reconstructed from their ids."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from focusgraph_ros.models.interfaces import Vectors
from focusgraph_ros.selectors.learned.network import PREAMBLE, Network, clip_states
from focusgraph_ros.selectors.training.passes import Pass

MAX_CAPTION_TOKENS = 256


class Objective(nn.Module):
    def __init__(self, network: Network, embed: Callable[[Sequence[str]], Vectors]) -> None:
        super().__init__()
        self.network, self.embed = network, embed

    def vectors(self, texts: Iterable[str]) -> Tensor:
        return torch.from_numpy(self.embed(list(texts))).to(self.network.llm.device)

    def forward(self, batch: Pass) -> Tensor:
        """The mean loss of an id, and of a caption's token."""
        network, config = self.network, self.network.config
        clips = network.clips(self.vectors(map(config.caption_input, batch.clips)))
        asked = (
            network.asked(self.vectors(map(config.question_input, batch.questions)))
            if config.pointer
            else None
        )
        selecting = [
            torch.cat(
                [network.prompt(question, None if asked is None else asked[n]), clips.ids[list(answer)]]
            )
            for n, (question, answer) in enumerate(zip(batch.questions, batch.answers, strict=True))
        ]
        captions = [batch.clips[place].augmented(config.time_ranges) for place in batch.to_describe]
        describing = [
            torch.cat(
                [
                    network.words("Describe"),
                    clips.ids[place, None],
                    network.words(caption)[:MAX_CAPTION_TOKENS],
                ]
            )
            for place, caption in zip(batch.to_describe, captions, strict=True)
        ]
        preamble = network.words(PREAMBLE)
        history = torch.cat([preamble, clips.tokens.flatten(0, 1)])
        read, *branches = read_branches(network, history, selecting + describing)

        steps = [len(answer) + 1 for answer in batch.answers]
        states = torch.cat([branch[-count:] for branch, count in zip(branches, steps, strict=False)])
        if asked is not None:
            asked = asked.repeat_interleave(torch.tensor(steps, device=asked.device), 0)
        logits = network.id_logits(states, asked, clips, clip_states(read[len(preamble) :], clips))
        return torch.stack(
            [_id_loss(logits, batch.answers), self._caption_loss(branches[len(steps) :], captions)]
        )

    def _caption_loss(self, branches: Sequence[Tensor], captions: Sequence[str]) -> Tensor:
        llm = self.network.llm
        if not captions:
            return torch.zeros((), device=llm.device)
        end = torch.tensor([self.network.tokenizer.eos_token_id], device=llm.device)
        targets = [torch.cat([self.network.token_ids(text)[:MAX_CAPTION_TOKENS], end]) for text in captions]
        states = [branch[-len(target) :] for branch, target in zip(branches, targets, strict=True)]
        return cross_entropy(llm.get_output_embeddings()(torch.cat(states)).float(), torch.cat(targets))


def read_branches(network: Network, history: Tensor, branches: Sequence[Tensor]) -> Sequence[Tensor]:
    """The states of a history, and of branches that each see it but not one another, from one reading."""
    lengths = [len(history), *map(len, branches)]
    owner = torch.arange(len(lengths)).repeat_interleave(torch.tensor(lengths))
    sees = ((owner[:, None] == owner) | (owner == 0)).tril().to(history.device)
    return network.read(torch.cat([history, *branches]), sees.sum(1) - 1, sees).split(lengths)


def _id_loss(logits: Tensor, answers: Sequence[Sequence[int]]) -> Tensor:
    """As in decoding, an id can't be written twice, and the end can't come first."""
    end = logits.shape[1] - 1
    barred = np.zeros(logits.shape, bool)
    written = (answer[:count] for answer in answers for count in range(len(answer) + 1))
    for row, ids in zip(barred, written, strict=True):
        row[list(ids or [end])] = True
    targets = torch.tensor([id_ for answer in answers for id_ in (*answer, end)], device=logits.device)
    return cross_entropy(logits.masked_fill(torch.from_numpy(barred).to(logits.device), -math.inf), targets)
