"""The fitted weights that turn what was measured of a candidate into the probability that it is right."""

from __future__ import annotations

import math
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
# Each check is named by the clue that it adds, and weighs the earlier checks' clues anew.
CHECKS = ("match", "enlarged", "again", "mllm", "words")
# `none`: that nothing fits, by the best candidate. `choice`: among claims. `stated`: `mllm` for a capable
# model, of which only the yes or no counts.
STAGES = (*CHECKS, "none", "choice", "stated")
BIAS = "bias"
UNFITTED_YES = math.log(9)  # the most log odds that a model's yes adds, where nothing was fitted to it
Weights = dict[str, dict[str, float]]  # by stage and clue


class _Header(BaseModel):
    embedder: str
    mllm: str
    weights: dict[str, dict[str, FiniteFloat]]
    names: list[str]


@dataclass(frozen=True)
class Calibration:
    embedder: str
    mllm: str
    weights: Weights
    names: dict[str, Vectors]  # the embedder's vectors of everyday names
    is_fitted: bool = True  # to the models in use
    mllm_stage: str = "mllm"  # empty for an MLLM that no weights were fitted to

    def odds(self, stage: str, clues: Mapping[str, Any]) -> Any:
        """Log odds. Clues may be arrays."""
        weights = self.weights[stage]
        return weights.get(BIAS, 0) + sum(weights.get(name, 0) * value for name, value in clues.items())

    def probability(self, clues: Mapping[str, Any]) -> Any:
        """By the last check that has its clue. With any but the fitted MLLM, a no stays a no."""
        stage = next(stage for stage in reversed(CHECKS) if stage in clues)
        if stage != "mllm" or self.mllm_stage == "mllm":
            return expit(self.odds(stage, clues))
        said = clues["mllm"]
        if self.mllm_stage:
            odds = self.odds(self.mllm_stage, {**clues, "mllm": min(said, UNFITTED_YES)})
        else:
            odds = self.odds("again", clues) + min(said, UNFITTED_YES)
        return expit(odds if said > 0 else min(odds, said))

    def for_models(self, embedder: str, mllm: str, is_capable: bool = False) -> Calibration:
        fitted = self if embedder == self.embedder else replace(self, names={}, is_fitted=False)
        if mllm == self.mllm:
            return fitted
        return replace(fitted, is_fitted=False, mllm_stage="stated" if is_capable else "")

    def write(self, path: Path) -> None:
        header = _Header(embedder=self.embedder, mllm=self.mllm, weights=self.weights, names=[*self.names])
        codes = quantised(np.array([*self.names.values()]))
        path.write_bytes(save({"names": codes}, {"calibration": header.model_dump_json()}))

    @classmethod
    def read(cls, path: Path) -> Calibration:
        try:
            with safe_open(path, "np") as file:
                header = _Header.model_validate_json((file.metadata() or {}).get("calibration", ""))
                names = dict(zip(header.names, unit(file.get_tensor("names")), strict=True))
            if not header.weights.keys() >= set(STAGES):
                raise ValueError("a stage has no weights")
        except (OSError, SafetensorError, ValidationError, ValueError) as error:
            raise ModelError(
                f"{path} is not a calibration of this release ({str(error).splitlines()[0]}); "
                "make one with `focusgraph calibrate`, or leave models.calibration empty."
            ) from None
        return cls(header.embedder, header.mllm, header.weights, names)
