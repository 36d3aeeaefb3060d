"""The search itself, on OpenEvolve."""

from __future__ import annotations

import importlib.util
import os
from pathlib import Path
from urllib.parse import urlsplit

from focusgraph_ros.core.errors import InputError, ModelError
from focusgraph_ros.evaluation.evolution import objective
from focusgraph_ros.models.backends.server import KEY_VARIABLE
from focusgraph_ros.models.faults import cause
from focusgraph_ros.psfr import uniform

REPLY_TIMEOUT_S = 600
ISLANDS = 4
BRIEF = f"""You improve `select(S, H, A, K)`, which chooses keyframes of a robot's video for any question.
S is frames x 5, each in [0, 1]: tracked corners, central corners, edge density, entropy, and patches that
lost their tracks. H is frames x 432: HSV histograms of unit length. A lists the frames that may be chosen.
Return at most K ({objective.KEYFRAMES}) integers from A. The score is the share of questions for which
each goal is in some chosen frame, less up to 5% for time. Use only NumPy.
A call over {objective.LIMIT_S:g} s scores 0."""


def check_ready(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_url = False
    if not is_url:
        raise InputError(
            f"--url takes an OpenAI-compatible server, such as http://host:8000/v1, not {url!r}."
        )
    if not importlib.util.find_spec("openevolve"):
        raise InputError("Evolution needs OpenEvolve: pip install openevolve.")


def evolve(folder: Path, url: str, model: str, iterations: int, instances: int) -> Path:
    """Search from the uniform program on the signals cached in `folder`, and give the winner's file."""
    check_ready(url)
    from openevolve import run_evolution
    from openevolve.config import Config, LLMConfig, LLMModelConfig
    from openevolve.controller import EvolutionFailedError

    # Left unset, the address would be OpenAI's and the key would be OPENAI_API_KEY.
    llm = LLMConfig(
        api_base=url,
        api_key=os.environ.get(KEY_VARIABLE) or "none",
        models=[LLMModelConfig(name=model)],
        timeout=REPLY_TIMEOUT_S,
        retries=1,
        retry_delay=1,
    )
    config = Config(llm=llm, language="python", diff_based_evolution=False, log_level="ERROR")
    config.prompt.system_message = BRIEF
    config.database.num_islands, config.database.migration_interval = ISLANDS, 10
    config.evaluator.cascade_evaluation, config.evaluator.max_retries = False, 0
    config.evaluator.timeout = round(2 * objective.START_UP_S + objective.LIMIT_S * instances)
    config.evaluator.evaluator_args = {"folder": str(folder.resolve())}
    try:
        result = run_evolution(
            Path(uniform.__file__),
            Path(objective.__file__),
            config,
            iterations,
            str(folder / "search"),
            cleanup=False,
        )
    except EvolutionFailedError as error:
        raise ModelError(f"{url} wrote no program ({cause(error)}); check --url and --model.") from None
    winner = folder / "select.py"
    winner.write_text(result.best_code, "utf-8")
    return winner
