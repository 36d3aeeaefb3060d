"""The fitted weights that turn what was measured of a candidate into the probability that it is right."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, FiniteFloat, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from scipy.special import expit

from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.vectors import Vectors, quantised, unit

SHIPPED = Path(__file__).with_name("calibration.safetensors")
# Each stage is named by the clue that it adds, and weighs the earlier stages' clues anew.
STAGES = ("match", "enlarged", "mllm")
BIAS = "bias"
Weights = dict[str, dict[str, float]]  # by stage and clue


class _Header(BaseModel):
    embedder: str
    mllm: str
    weights: dict[str, dict[str, FiniteFloat]]
    rivals: list[str]


@dataclass(frozen=True)
class Calibration:
    embedder: str
    mllm: str
    weights: Weights
    rivals: dict[str, Vectors]  # the embedder's vectors of everyday names
    is_fitted: bool = True  # to the models in use

    def probability(self, clues: Mapping[str, Any]) -> Any:
        """By the last stage that has its clue. Clues may be arrays."""
        weights = self.weights[next(stage for stage in reversed(STAGES) if stage in clues)]
        return expit(weights[BIAS] + sum(weights.get(name, 0) * value for name, value in clues.items()))

    def for_models(self, embedder: str, mllm: str) -> Calibration:
        """An MLLM that it was not fitted to is taken at its word: its log odds are added as they are."""
        fitted = self
        if embedder != self.embedder:
            fitted = replace(fitted, rivals={}, is_fitted=False)
        if mllm != self.mllm:
            weights = self.weights | {"mllm": self.weights["enlarged"] | {"mllm": 1.0}}
            fitted = replace(fitted, weights=weights, is_fitted=False)
        return fitted

    def write(self, path: Path) -> None:
        header = _Header(embedder=self.embedder, mllm=self.mllm, weights=self.weights, rivals=[*self.rivals])
        codes = quantised(np.array([*self.rivals.values()]))
        path.write_bytes(save({"rivals": codes}, {"calibration": header.model_dump_json()}))

    @classmethod
    def read(cls, path: Path) -> Calibration:
        try:
            with safe_open(path, "np") as file:
                header = _Header.model_validate_json((file.metadata() or {}).get("calibration", ""))
                rivals = dict(zip(header.rivals, unit(file.get_tensor("rivals")), strict=True))
            if not all(BIAS in header.weights.get(stage, {}) for stage in STAGES):
                raise ValueError("a stage has no weights")
        except (OSError, SafetensorError, ValidationError, ValueError) as error:
            raise ModelError(
                f"{path} is not a calibration ({str(error).splitlines()[0]}); "
                "make one with `focusgraph calibrate`, or leave models.calibration empty."
            ) from None
        return cls(header.embedder, header.mllm, header.weights, rivals)
