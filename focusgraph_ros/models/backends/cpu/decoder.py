"""SmolVLM's language model, which reads tokens into a cache of their keys and values."""

from __future__ import annotations

import numpy as np
from onnxruntime import InferenceSession

from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.models.backends.cpu import sizes, towers
from focusgraph_ros.models.backends.cpu.stages import Stages
from focusgraph_ros.models.backends.files import Weights

TOKENS_AT_ONCE = 256


def empty_cache(texts: int, tokens: int) -> Vectors:
    """(Each layer's keys, then its values) × texts × heads × tokens × channels."""
    return np.zeros((2 * sizes.DECODER_LAYERS, texts, sizes.KEY_HEADS, tokens, sizes.HEAD), np.float32)


class Decoder:
    """It keeps nothing between calls, so others can use it while one job is paused."""

    def __init__(self, weights: Weights, threads: int) -> None:
        self._stages = Stages(weights, towers.smolvlm_decoder, threads)
        self._head = len(self._stages) - 1  # the stages before it are the layers
        rates = sizes.ROTARY_BASE ** -(np.arange(0, sizes.HEAD, 2) / sizes.HEAD)
        angles = np.outer(np.arange(sizes.CONTEXT_TOKENS), rates)
        self._rotary = {"cos": np.cos(angles).astype(np.float32), "sin": np.sin(angles).astype(np.float32)}

    def read(self, rows: Vectors, cache: Vectors, known: int, ticket: Ticket) -> Vectors:
        """Add tokens' embeddings to one text, after the `known` in its cache. Gives the last one's state."""
        for start in range(0, len(rows), TOKENS_AT_ONCE):
            part = rows[None, start : start + TOKENS_AT_ONCE]
            states = self.step(part, cache, np.array([known + start]), ticket)
        return states[0]

    def step(self, rows: Vectors, cache: Vectors, known: np.ndarray, ticket: Ticket) -> Vectors:
        """Add one token to each text, or any number to a single text. Gives each text's last state."""
        lengths = (known + rows.shape[1]).astype(np.int32)
        inputs = self._rotary | {"last_positions": lengths - 1, "length": np.array(lengths.max())}
        for index, parts in enumerate(np.split(cache, self._head)):
            rows = _through(self._stages.stage(index, ticket), inputs | {"x": rows}, parts)
        return rows[:, -1]

    def logits(self, states: Vectors, ticket: Ticket) -> tuple[Vectors, Vectors]:
        """Each token's logit, and the normalised states that they come from."""
        logits, normed = self._stages.stage(self._head, ticket).run(None, {"x": states})
        if not np.isfinite(normed).all():
            raise ArithmeticError("its logits are not finite")
        return logits, normed


def _through(layers: InferenceSession, inputs: dict[str, np.ndarray], cache: Vectors) -> Vectors:
    """The states after some layers, whose part of the cache is written in place."""
    binding = layers.io_binding()
    for name, value in inputs.items():
        binding.bind_cpu_input(name, value)
    result, *presents = layers.get_outputs()
    states = np.empty(inputs["x"].shape, np.float32)
    binding.bind_output(result.name, "cpu", 0, np.float32, states.shape, states.ctypes.data)
    for index, (part, present) in enumerate(zip(cache, presents, strict=True)):
        binding.bind_input(f"past{index}", "cpu", 0, np.float32, part.shape, part.ctypes.data)
        binding.bind_output(present.name, "cpu", 0, np.float32, part.shape, part.ctypes.data)
    layers.run_with_iobinding(binding)
    return states
