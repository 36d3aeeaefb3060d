"""`focusgraph doctor`: its findings, and the checks that need no ROS."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from focusgraph_ros.errors import FocusGraphError, ModelError
from focusgraph_ros.models import downloads, profiles
from focusgraph_ros.models.hub import Models
from focusgraph_ros.models.ticket import Ticket
from focusgraph_ros.nodes.client import DISCOVERY_S, command_node, spin_for
from focusgraph_ros.nodes.environment import has_ros
from focusgraph_ros.settings import Settings
from focusgraph_ros.settings.models import ModelSettings

NVIDIA_DRIVER_FILES = (Path("/proc/driver/nvidia/version"), Path("/etc/nv_tegra_release"))
SERVER_TIMEOUT_S = 30.0


@dataclass(frozen=True)
class Finding:
    subject: str
    observation: str
    remedy: str = ""  # empty where all is well

    def __str__(self) -> str:
        return (
            f"{'FAIL' if self.remedy else 'ok':4}  {self.subject:9}  {self.observation} {self.remedy}".strip()
        )


def findings(given: Settings | None, namespace: str, listen_s: float) -> Iterator[Finding]:
    settings = given or Settings()
    running = None
    if not has_ros():
        yield Finding("ros", "ROS 2 or the interfaces are missing.", "Run `make setup`; source a stock ROS.")
    else:
        from focusgraph_ros.nodes import doctor

        with command_node(f"focusgraph_doctor_{os.getpid()}", namespace) as node:
            spin_for(node, DISCOVERY_S)
            if running := doctor.running_settings(node):
                yield Finding("nodes", f"The psfr node runs in {node.get_namespace()}.")
                settings = given or running[0]
            else:
                cause = f"No psfr node runs in {node.get_namespace()}."
                yield Finding(
                    "nodes", cause, "Start `focusgraph up` or the launch file, or give --namespace."
                )
            yield from doctor.examine(node, settings.camera, running[1] if running else None, listen_s)
    yield local_models(settings.models, beside_nodes=bool(running))
    if settings.models.url or settings.models.profile == "tethered":
        yield server(settings.models)
    yield gpu(settings.models)


def try_models(models: Models) -> None:
    """Give each model on this machine a small job, since one that loads may still fail at every call."""
    picture, text, ticket = np.full((240, 320, 3), 128, np.uint8), "Where is the door?", Ticket()
    jobs: dict[str, Callable[[], object]] = {
        "picture embedder": lambda: models.embedder().views([picture], ticket),
        "phrase embedder": lambda: models.embedder().phrases([text], ticket),
        "sentence embedder": lambda: models.sentences([text], ticket),
        "request tagger": lambda: models.tag(text, ticket),
    }
    if not models.is_tethered:
        jobs["MLLM"] = lambda: models.generate([picture, text], ticket, max_tokens=2)
    for name, job in jobs.items():
        try:
            result = job()
        except Exception as error:  # a broken library may raise anything
            raise ModelError(f"The {name} does not work: {' '.join(str(error).split())}") from error
        if isinstance(result, np.ndarray) and not np.isfinite(result).all():
            raise ModelError(f"The {name} does not work: its vectors are not finite.")


def local_models(settings: ModelSettings, *, beside_nodes: bool = False) -> Finding:
    try:
        if missing := downloads.missing(settings):
            cause = f"Not downloaded: {', '.join(missing)}."
            return Finding("models", cause, "Run `focusgraph models pull`.")
        if beside_nodes and profiles.device(settings) == "cuda":  # a second copy could take their memory
            return Finding("models", "All are downloaded. To try them, stop the nodes, which hold the GPU.")
        with closing(Models(settings)) as models:
            try_models(models)
    except FocusGraphError as error:
        return Finding("models", str(error), "Then run `focusgraph doctor` again.")
    return Finding("models", "All are on this machine, and each did a small job.")


def server(settings: ModelSettings) -> Finding:
    try:
        if not profiles.is_tethered(settings):
            return Finding("server", f"The {settings.profile} profile does not use models.url.")
        with closing(Models(settings)) as models:
            models.generate(["Say OK."], Ticket.within(SERVER_TIMEOUT_S), max_tokens=2)
            return Finding("server", f"{models.mllm_name} replies.")
    except FocusGraphError as error:
        return Finding("server", str(error), "Check models.url and models.mllm.")


def gpu(settings: ModelSettings) -> Finding:
    if settings.profile == "cpu":
        return Finding("gpu", "The cpu profile uses none.")
    if not any(file.exists() for file in NVIDIA_DRIVER_FILES):
        remedy = "Install the driver, or set models.profile to cpu." if settings.profile == "gpu" else ""
        return Finding("gpu", "There is no NVIDIA driver, so the robot's models run on the CPU.", remedy)
    import torch

    if torch.cuda.is_available():
        return Finding("gpu", f"torch uses {torch.cuda.get_device_name()}.")
    return Finding(
        "gpu",
        f"This machine has a GPU, but torch {torch.__version__} can't use CUDA.",
        "Install the torch built for its driver; on a Jetson, NVIDIA's.",
    )
