"""Supervised fine-tuning as in section 3.3, on one process or many."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.state import AcceleratorState
from accelerate.utils import set_seed

from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.models.profiles import Hardware
from focusgraph_ros.selectors.learned import checkpoint
from focusgraph_ros.selectors.learned.config import MAX_IDS, SelectorConfig
from focusgraph_ros.selectors.learned.reader import Reader
from focusgraph_ros.selectors.training.dataset import History
from focusgraph_ros.selectors.training.objective import Objective
from focusgraph_ros.selectors.training.passes import Pass, count_questions, epoch, windows
from focusgraph_ros.selectors.training.run import Run
from focusgraph_ros.selectors.training.scoring import Chosen, score
from focusgraph_ros.selectors.training.vectors import embed_once

WARM_UP = 0.03  # of the steps
REPORT_EVERY = 20


def train(
    histories: Sequence[History],
    held_out: Sequence[History],
    config: SelectorConfig,
    hardware: Hardware,
    out: Path,
    max_steps: int | None,
) -> None:
    """Train to `max_steps`, or for one epoch, going on from the last step that `out` holds."""
    with _accelerator(hardware) as accelerator:
        run = Run(out, config, histories, accelerator)
        histories, held_out = windows(histories, config.max_clips), windows(held_out, config.max_clips)
        objective = _untrained(histories, held_out, config, hardware, run.vectors)
        network = objective.network
        added = [weight for name, weight in network.named_parameters() if not name.startswith("llm.")]
        rates = (config.llm_learning_rate, config.adapter_learning_rate)
        groups = [{"params": [w for w in network.llm.parameters() if w.requires_grad]}, {"params": added}]
        parallel, optimizer = accelerator.prepare(objective.train(), torch.optim.AdamW(groups, fused=True))
        done = run.resume(network, optimizer)

        epochs = (epoch(histories, config, accelerator.num_processes, number) for number in itertools.count())
        first = next(epochs)
        total = max_steps or len(first)
        steps = itertools.islice(itertools.chain(first, itertools.chain.from_iterable(epochs)), done, total)
        validates = bool(held_out) and accelerator.is_main_process
        if validates and not done:
            run.report(0, total, _validate(objective, held_out))
        losses = []
        for number, step in enumerate(steps, done + 1):
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * cosine_schedule(number, total)
            losses.append(_learn(step, parallel, optimizer, accelerator, config.caption_weight))
            if number % REPORT_EVERY == 0 or number == total:
                id_loss, caption_loss = torch.stack(losses).mean(0).tolist()
                run.report(number, total, {"id_loss": id_loss, "caption_loss": caption_loss})
                losses.clear()
            if number % config.save_every == 0 or number == total:
                run.save(number, network, optimizer)
                if validates:
                    run.report(number, total, _validate(objective, held_out))


def cosine_schedule(step: int, total: int) -> float:
    """The share of the full learning rate at a step, counted from 1."""
    return min(1.0, step / (WARM_UP * total)) * (1 + math.cos(math.pi * (step - 1) / total)) / 2


@contextmanager
def _accelerator(hardware: Hardware) -> Iterator[Accelerator]:
    """accelerate keeps the first device and precision for the whole process, unless it is reset."""
    try:
        accelerator = Accelerator(
            cpu=hardware.device == "cpu",
            mixed_precision="bf16" if hardware.dtype == torch.bfloat16 else "no",
            kwargs_handlers=[
                DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)
            ],
        )
        yield accelerator
        accelerator.end_training()
    finally:
        AcceleratorState._reset_state(reset_partial_state=True)


def _untrained(
    histories: Sequence[History],
    held_out: Sequence[History],
    config: SelectorConfig,
    hardware: Hardware,
    cache: Path,
) -> Objective:
    captions, questions = _texts(histories, config)
    embed = embed_once(
        itertools.chain(captions, questions, *_texts(held_out, config)), config.encoder, hardware, cache
    )
    set_seed(config.seed)
    network = checkpoint.untrained(config, embed(captions[:1]).shape[1])
    objective = Objective(network, embed)
    network.adapter.fit(objective.vectors(captions), objective.vectors(questions or captions))
    network.llm.get_input_embeddings().requires_grad_(not config.pointer)
    if config.gradient_checkpointing:
        network.llm.gradient_checkpointing_enable({"use_reentrant": False})
    return objective


def _texts(histories: Sequence[History], config: SelectorConfig) -> tuple[list[str], list[str]]:
    """What the encoder reads: the captions, and for a pointer the questions."""
    captions = {config.caption_input(clip) for history in histories for clip in history.clips}
    questions = {config.question_input(q.text) for history in histories for q in history.questions}
    return sorted(captions), sorted(questions) if config.pointer else []


def _validate(objective: Objective, histories: Sequence[History]) -> dict[str, float]:
    reader = Reader(objective.network.eval(), objective.embed)
    results = []
    for history in histories:
        vectors = reader.embed([reader.config.caption_input(clip) for clip in history.clips])
        clips = [reader.choose(vectors, q.text, MAX_IDS, 1, Ticket()) for q in history.questions]
        results.append(Chosen(history, clips))
    objective.train()
    scores = score(results)["all"]
    return {
        "recall": scores.recall,
        "chance": scores.chance,
        "shuffled": scores.shuffled,
        "first": scores.first,
    }


def _learn(
    step: Sequence[Pass],
    objective: torch.nn.Module,
    optimizer: torch.optim.Optimizer,
    accelerator: Accelerator,
    caption_weight: float,
) -> torch.Tensor:
    """One step of the optimiser, and its two losses over all the processes."""
    share = step[accelerator.process_index :: accelerator.num_processes]
    total = torch.zeros(2, device=accelerator.device)
    for number, each in enumerate(share, 1):
        with nullcontext() if number == len(share) else accelerator.no_sync(objective):
            losses = objective(each) * len(each.questions) / count_questions(step)
            accelerator.backward((losses[0] + caption_weight * losses[1]) * accelerator.num_processes)
        total += losses.detach()
    if not accelerator.clip_grad_norm_(objective.parameters(), 1.0).isfinite():
        raise ModelError("Training diverged; lower the learning rates and train into a new folder.")
    optimizer.step()
    optimizer.zero_grad()
    return accelerator.reduce(total, "sum")
