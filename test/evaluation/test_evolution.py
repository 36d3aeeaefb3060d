import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from recordings import drive, memory_of

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.evaluation.cases import read_cases
from focusgraph_ros.evaluation.evolution import search
from focusgraph_ros.evaluation.evolution.objective import fitness, time_penalty
from focusgraph_ros.evaluation.evolution.signals import Labelled, cache_signals
from focusgraph_ros.psfr import uniform
from focusgraph_ros.psfr.programs import load_select
from focusgraph_ros.store.database import Store

EARLY = "def select(S, H, A, K):\n    return A[:K]\n"


@pytest.fixture
def folder(tmp_path):
    """Of 61 frames, the seed takes every fourth: it meets the first question and not the second."""
    memory_of(tmp_path / "memory.db", drive(61)).close()
    goals = [[[[3, 5]]], [[[0, 0]], [[9, 10]]], []]
    lines = [json.dumps({"question": "Where?", "goals": each}) for each in goals]
    (tmp_path / "questions.jsonl").write_text("\n".join(lines))
    with Store(tmp_path / "memory.db") as store:
        assert cache_signals([Labelled(store, read_cases(tmp_path / "questions.jsonl"))], tmp_path) == 2
    return tmp_path


def fitness_of(body, folder, **limits):
    (folder / "program.py").write_text(f"import os, time\ndef select(S, H, A, K):\n    {body}\n")
    return fitness(folder / "program.py", folder, **limits)


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append((self.path, self.headers["Authorization"], request["model"]))
            program = server.programs.pop(0) if server.programs else None
            choice = {"index": 0, "message": {"role": "assistant", "content": f"```python\n{program}```"}}
            self.send_response(200 if program else 404)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [choice]}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.programs = [], []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def evolve(folder, server, iterations):
    pytest.importorskip("openevolve", reason="the evolve extra is not installed")
    command = [Path(sys.executable).with_name("focusgraph"), "evolve"]
    command += ["--memory", "memory.db", "--out", "out"]
    command += ["--questions", "questions.jsonl", "--model", "coder", "--iterations", str(iterations)]
    command += ["--url", f"http://127.0.0.1:{server.server_port}/v1"]
    environment = os.environ | {"OPENAI_API_KEY": "for another server", "FOCUSGRAPH_API_KEY": "key"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)


def test_the_loop_scores_both_baselines_and_keeps_the_best_program_that_the_server_wrote(folder, server):
    server.programs = ["def select(S, H, A, K):\n    return A\n", EARLY, "def select(:\n"]
    result = evolve(folder, server, 3)
    assert result.returncode == 0, result.stderr
    objectives = dict(re.findall(r"(\w+) +J ([\d.]+)", result.stdout))
    assert list(objectives) == ["uniform", "psfr", "winner"]
    assert (objectives["uniform"], objectives["winner"]) == ("0.500", "1.000")
    assert server.requests == [("/v1/chat/completions", "Bearer key", "coder")] * 3
    assert load_select(str(folder / "out/select.py"))(None, None, range(9), 2) == [0, 1]


def test_a_server_that_writes_nothing_is_an_error(folder, server):
    result = evolve(folder, server, 1)
    assert result.returncode == 2
    assert "check --url and --model" in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("url", ["", "127.0.0.1:8000", "http://", "http://[", "ftp://127.0.0.1"])
def test_there_is_no_search_without_a_server_of_the_users(url):
    with pytest.raises(InputError, match="--url"):
        search.check_ready(url)


def test_every_goal_of_a_question_must_be_included(folder):
    assert fitness(Path(uniform.__file__), folder).inclusion == 0.5


def test_time_costs_at_most_five_in_a_hundred(folder):
    assert [time_penalty(s) for s in (0, 7.5, 15, 99)] == pytest.approx([1, 0.95**0.5, 0.95, 0.95])
    assert 0.95 < fitness_of("time.sleep(0.2); return A[:K]", folder).objective <= time_penalty(0.2)


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("return A[: K + 1]", "from 1 to K"),
        ("return [0, 4, 9, 61]", "in A"),
        ("return [0, 4, 9, -1]", "in A"),
        ("return [0.0, 4.0, 9.0]", "TypeError"),
        ("return None", "TypeError"),
        ("return (", "SyntaxError"),
        ("os._exit(0)", "ended early"),
        ("bytearray(3 * 2**30); return A[:K]", "MemoryError"),
        ("while True: pass", "over 1 s"),
    ],
)
def test_an_invalid_slow_or_greedy_program_scores_zero(folder, body, error):
    fit = fitness_of(body, folder, limit_s=1)
    assert fit.objective == 0
    assert error in fit.error


def test_a_program_is_not_handed_the_key(folder, monkeypatch):
    monkeypatch.setenv("FOCUSGRAPH_API_KEY", "key")
    assert fitness_of("assert 'FOCUSGRAPH_API_KEY' not in os.environ; return A[:K]", folder).inclusion == 1


def test_candidates_can_come_from_a_selectors_clips(folder):
    with Store(folder / "memory.db") as store:
        cache_signals([Labelled(store, read_cases(folder / "questions.jsonl"), lambda question: [1])], folder)
    assert fitness(Path(uniform.__file__), folder).inclusion == 1
