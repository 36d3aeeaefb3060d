"""The default sentence embedder, on which the request tagger is built too. Being small, it stays in fp32."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from tokenizers import Encoding, Tokenizer

from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.models.backends.cpu import towers
from focusgraph_ros.models.backends.cpu.stages import session
from focusgraph_ros.models.backends.embeddings import LONGEST_SENTENCE_TOKENS, Remembered
from focusgraph_ros.models.backends.files import Weights, loading, model_file
from focusgraph_ros.models.scheduler import checkpoint


class Bert:
    def __init__(
        self,
        name: str,
        threads: int,
        most_tokens: int,
        adapted: Callable[[str, Vectors], Vectors] | None = None,
    ) -> None:
        """`adapted` is given each tensor and its key, and gives the one to use in its place."""
        self._weights = Weights(name, adapted)
        self._tokenizer = Tokenizer.from_file(str(model_file(name, "tokenizer.json")))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(most_tokens)
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a text stays text
        self._positions = self._weights["embeddings.position_embeddings.weight"]
        self._stages = [
            session(graph.model(outputs).SerializeToString(), threads)
            for graph, outputs in towers.minilm(self._weights)
        ]

    def read(self, text: str) -> tuple[Encoding, Vectors]:
        """The text's tokens, and each one's state."""
        checkpoint()
        tokens = self._tokenizer.encode(text)
        rows = self._weights.rows("embeddings.word_embeddings.weight", tokens.ids)
        rows = (rows + self._positions[: len(rows)])[None]
        for stage in self._stages:
            (rows,) = stage.run(None, {"x": rows})
        return tokens, rows[0]


class MiniLm:
    def __init__(self, name: str, threads: int) -> None:
        with loading(name):
            bert = Bert(name, threads, LONGEST_SENTENCE_TOKENS)
        self._sentences = Remembered(lambda texts: np.array([bert.read(text)[1].mean(0) for text in texts]))

    def sentences(self, texts: Sequence[str], ticket: Ticket) -> Vectors:
        return self._sentences(texts)
