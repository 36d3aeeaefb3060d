import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from fakes import FakeModels

from focusgraph_ros.cli import models as command
from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.models import downloads
from focusgraph_ros.models.hub import Models
from focusgraph_ros.settings.models import ModelSettings


@pytest.fixture
def empty_hub():
    """A model hub on loopback that has nothing."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            hub.requests.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.requests = []
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        yield hub
        hub.shutdown()


def pull(hub, *arguments):
    words = [sys.executable, "-c", "from focusgraph_ros.cli.main import main; main()", "models", "pull"]
    environment = os.environ | {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HUB_OFFLINE": "0",
        "NO_PROXY": "127.0.0.1",
    }
    return subprocess.run([*words, *arguments], env=environment, capture_output=True, text=True)


@pytest.mark.models
def test_cached_models_load_in_silence_and_without_the_network(empty_hub):
    settings = ModelSettings(profile="cpu")
    if downloads.missing(settings):
        Models(settings).load()

    result = pull(empty_hub, "--set", "models.profile=cpu")

    assert (result.returncode, result.stderr, empty_hub.requests) == (0, "", [])
    assert result.stdout.splitlines() == [f"{name} is ready." for name in downloads.needed(settings)]
    assert not downloads.missing(settings)


def test_a_model_that_does_not_exist_is_one_line(empty_hub):
    result = pull(empty_hub, "--set", "models.embedder=nobody/nothing")

    (line,) = result.stderr.splitlines()
    assert result.returncode == 2 and "Can't load the model nobody/nothing" in line


def test_a_model_that_loads_but_cannot_work_is_not_called_ready(monkeypatch, capsys):
    models = FakeModels()
    models.fail("generate", ImportError("jinja2 is too old"))
    monkeypatch.setattr(f"{Models.__module__}.Models", lambda _: models)
    with pytest.raises(ModelError, match=r"MLLM does not work.*jinja2 is too old"):
        command.pull()
    assert "ready" not in capsys.readouterr().out


def test_a_folder_is_not_missing_and_a_server_s_model_is_not_needed(tmp_path):
    settings = ModelSettings(
        embedder=str(tmp_path), sentence_embedder="no such/model/x", url="http://127.0.0.1/v1"
    )
    assert downloads.missing(settings) == ["no such/model/x"]


def test_the_default_embedder_is_missing_without_the_tokenizer_that_it_reads_on_a_cpu(monkeypatch):
    def cached(name, file):
        return None if file == "tokenizer.model" else file

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", cached)
    assert downloads.missing(ModelSettings(profile="cpu")) == [ModelSettings().embedder]
