"""The folder of a training run: the checkpoint, and under `training/` all that resuming needs."""

from __future__ import annotations

import hashlib
import json
import logging
import shutil
from collections.abc import Sequence
from pathlib import Path

import torch
from accelerate import Accelerator
from safetensors import SafetensorError

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.models.backends.networks import loading
from focusgraph_ros.models.faults import cause
from focusgraph_ros.selectors.learned import checkpoint
from focusgraph_ros.selectors.learned.config import CONFIG_FILE, SelectorConfig
from focusgraph_ros.selectors.learned.network import Network
from focusgraph_ros.selectors.training.dataset import History

log = logging.getLogger(__name__)


class Run:
    def __init__(
        self, out: Path, config: SelectorConfig, histories: Sequence[History], accelerator: Accelerator
    ) -> None:
        self._out, self._accelerator = out, accelerator
        self._folder = out / "training"
        self._state = self._folder / "state.pt"
        self.vectors = self._folder / "vectors"
        digest = hashlib.sha256()
        for part in (config, *histories):
            digest.update(part.model_dump_json().encode())
        self._fingerprint = digest.hexdigest()
        try:
            if out.exists() and any(out.iterdir()) and not self._folder.is_dir():
                raise InputError(f"{out} holds files that are no training run; give --out a new folder.")
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Can't train into {out}: {error.strerror}.") from None
        if self._state.exists() and self._read()["fingerprint"] != self._fingerprint:
            raise InputError(f"{out} was trained on other data or another --config; give --out a new folder.")

    def resume(self, network: Network, optimizer: torch.optim.Optimizer) -> int:
        """Restore the last step saved, and give its number."""
        if not self._state.exists():
            return 0
        state = self._read()
        network.load_state_dict(state["network"])
        optimizer.load_state_dict(state["optimizer"])
        if self._accelerator.is_main_process:
            log.info("%s has been trained for %d steps.", self._out, state["step"])
        return state["step"]

    def report(self, step: int, total: int, figures: dict[str, float]) -> None:
        if self._accelerator.is_main_process:
            log.info("Step %d of %d: %s", step, total, ", ".join(f"{k} {v:.3f}" for k, v in figures.items()))
            with (self._folder / "log.jsonl").open("a") as file:
                print(json.dumps({"step": step} | figures), file=file)

    def save(self, step: int, network: Network, optimizer: torch.optim.Optimizer) -> None:
        if self._accelerator.is_main_process:
            try:
                self._write(step, network, optimizer)
            except (OSError, RuntimeError, SafetensorError) as error:
                raise InputError(
                    f"Can't save to {self._out} ({cause(error)}); make room, and resume."
                ) from None
        self._accelerator.wait_for_everyone()

    def _write(self, step: int, network: Network, optimizer: torch.optim.Optimizer) -> None:
        """Each file is replaced whole, and the state last, so that a run can be killed at any moment."""
        staging = self._folder / "staging"
        shutil.rmtree(staging, ignore_errors=True)
        checkpoint.save(network, staging)
        for path in sorted(staging.iterdir(), key=lambda path: path.name == CONFIG_FILE):
            path.replace(self._out / path.name)
        state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
        torch.save(state | {"step": step, "fingerprint": self._fingerprint}, staging / self._state.name)
        (staging / self._state.name).replace(self._state)
        staging.rmdir()

    def _read(self) -> dict:
        with loading(str(self._state)):
            return torch.load(self._state, "cpu", weights_only=True, mmap=True)
