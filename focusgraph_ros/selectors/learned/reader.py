"""A loaded checkpoint: from captions and a question to places in the history."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence

import numpy as np
import torch
from scipy.ndimage import maximum_filter1d

from focusgraph_ros.core.errors import CancelledError, DeadlineError
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.models.backends.encoders import MeanPooledEncoder
from focusgraph_ros.models.interfaces import Vectors
from focusgraph_ros.models.profiles import Hardware
from focusgraph_ros.selectors.learned import checkpoint
from focusgraph_ros.selectors.learned.adapter import NEIGHBOURS
from focusgraph_ros.selectors.learned.config import MAX_IDS
from focusgraph_ros.selectors.learned.decoding import Decoder
from focusgraph_ros.selectors.learned.network import Network

log = logging.getLogger(__name__)


class Reader:
    def __init__(self, network: Network, embed: Callable[[Sequence[str]], Vectors]) -> None:
        self.network, self.config, self.embed = network, network.config, embed
        self.decoder: Decoder | None = None

    @classmethod
    def load(cls, name: str, hardware: Hardware) -> Reader:
        network = checkpoint.load(name, hardware)
        return cls(network, MeanPooledEncoder(network.config.encoder, hardware).sentences)

    def choose(
        self, captions: Vectors, question: str, limit: int, beams: int, ticket: Ticket, at_least: int = 1
    ) -> list[int]:
        """Up to 8 rows of `captions`, best first."""
        is_long = len(captions) > self.config.max_clips
        vector = self._vector(question) if self.config.pointer or is_long else None
        history = torch.from_numpy(captions)
        places = self._shortlist(history, vector) if is_long else range(len(captions))
        # A job can pause for a more urgent question, which must then not find a cache that is in use.
        decoder, self.decoder = self.decoder or Decoder(self.network), None
        try:
            chosen = decoder.choose(
                history[places],
                question,
                vector if self.config.pointer else None,
                min(limit, MAX_IDS),
                beams,
                ticket,
                at_least,
            )
        except (DeadlineError, CancelledError):
            self.decoder = decoder  # the next question goes on from what was read
            raise
        self.decoder = decoder
        return [places[place] for place in chosen]

    def choose_without_llm(self, captions: Vectors, question: str) -> list[int]:
        """The 8 rows with the highest dot product, which a pointer adds to its logits."""
        likeness = self._likeness(torch.from_numpy(captions), self._vector(question))
        return np.argsort(-likeness, kind="stable")[:MAX_IDS].tolist()

    def _vector(self, question: str) -> torch.Tensor:
        return torch.from_numpy(self.embed([self.config.question_input(question)]))

    @torch.inference_mode()
    def _likeness(self, captions: torch.Tensor, question: torch.Tensor) -> Vectors:
        device = self.network.llm.device
        likeness = self.network.adapter(captions.to(device)) @ self.network.asked(question.to(device))[0]
        return likeness.cpu().numpy()

    def _shortlist(self, captions: torch.Tensor, question: torch.Tensor) -> Sequence[int]:
        """The clips most like the question, with their neighbours, in the order recorded."""
        log.info(
            "The selector reads the %d of %d clips most like the question.",
            self.config.max_clips,
            len(captions),
        )
        own = self._likeness(captions, question)
        ranked = np.lexsort((own, maximum_filter1d(own, 2 * NEIGHBOURS + 1)))
        return sorted(ranked[-self.config.max_clips :].tolist())
