import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest
from painted_episodes import worker_fakes, write_episode

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.evaluation import cluster as spreading
from focusgraph_ros.evaluation.cluster import spread, worker_models
from focusgraph_ros.evaluation.episodes import find_episode
from focusgraph_ros.evaluation.predicting import Run
from focusgraph_ros.evaluation.runs import evaluate
from focusgraph_ros.settings import Settings
from focusgraph_ros.settings.models import ModelSettings

LOCAL = "127.0.0.1"


@pytest.fixture
def distributed():
    return pytest.importorskip("distributed", reason="needs the `cluster` extra")


def start_worker(stack, address, **variables):
    options = f"--no-nanny --nthreads 1 --host {LOCAL} --no-dashboard --dashboard-address {LOCAL}:0".split()
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])} | variables
    worker = subprocess.Popen([sys.executable, "-m", "dask", "worker", address, *options], env=environment)
    stack.callback(worker.wait)
    stack.callback(worker.kill)
    return worker


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def without_times(scores):
    return {
        (method, kind, metric): score
        for method, kinds in scores.items()
        for kind, metrics in kinds.items()
        for metric, score in metrics.items()
        if not metric.endswith("_s")
    }


def test_two_workers_one_killed_midway_give_the_scores_of_one_process(tmp_path, distributed):
    colours = ["red", "green", "blue", "cyan", "yellow", "white"]
    episodes = [
        find_episode(write_episode(tmp_path / f"e{n}", ["grey", *colours[n : n + 3]])) for n in range(4)
    ]
    run = Run(tmp_path / "alone", Settings(), ("forte", "focusgraph"), models=worker_fakes)
    alone, note = evaluate(run, episodes), tmp_path / "hung"
    with ThreadPoolExecutor(1) as pool, ExitStack() as stack:
        cluster = distributed.LocalCluster(
            n_workers=0, host=LOCAL, dashboard_address=f"{LOCAL}:0", scheduler_kwargs={"dashboard": False}
        )
        address = stack.enter_context(cluster).scheduler_address
        doomed = start_worker(stack, address, HANG_NOTE=str(note))
        start_worker(stack, address)
        wait_until(lambda: len(cluster.scheduler.workers) == 2)
        running = pool.submit(evaluate, replace(run, out=tmp_path / "spread"), episodes, address)
        wait_until(note.exists)
        doomed.kill()
        together = running.result(timeout=120)
    assert not alone.failed and not together.failed
    assert without_times(together.scores) == without_times(alone.scores)
    assert together.scores["forte"]["all"]["goal"].questions == 12


def test_a_failure_costs_only_its_own_item():
    outcomes = list(spread(lambda n: 6 // n, [2, 0, 3]))
    assert [outcome.result for outcome in outcomes] == [3, None, 2]
    assert outcomes[1].error.startswith("ZeroDivisionError: ")


def test_a_process_keeps_one_copy_of_the_models(monkeypatch):
    monkeypatch.setattr(spreading, "_models", {})
    first = worker_models(ModelSettings())
    assert worker_models(ModelSettings()) is first
    other = worker_models(ModelSettings(threads=1))
    assert list(spreading._models.values()) == [other]
    other.close()


def test_a_scheduler_that_is_not_there_is_a_mistake(monkeypatch, distributed):
    monkeypatch.setattr(spreading, "CONNECT_TIMEOUT_S", 0.5)
    with socket.socket() as unused, pytest.raises(InputError, match="No Dask scheduler"):
        unused.bind((LOCAL, 0))
        list(spread(abs, [1], f"tcp://{LOCAL}:{unused.getsockname()[1]}"))
