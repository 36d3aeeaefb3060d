import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.models.hub import Models
from focusgraph_ros.settings.models import ModelSettings

WORDS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "red", "box")
SIZES = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1}
LOAD_WEIGHTS_THEN_TOKENIZER = """
from transformers import AutoModel, AutoTokenizer
from focusgraph_ros.models.backends.networks import pretrained
pretrained(AutoModel, "tiny/model")
print(pretrained(AutoTokenizer, "tiny/model").encode("red box", add_special_tokens=False))
"""


def save_weights(folder, architecture):
    config = transformers.AutoConfig.for_model(architecture, vocab_size=len(WORDS), **SIZES)
    transformers.AutoModel.from_config(config).save_pretrained(folder)


def save_tokenizer(folder):
    tokenizer = Tokenizer(models.WordPiece({word: index for index, word in enumerate(WORDS)}))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)


@pytest.fixture
def hub(tmp_path):
    """A model hub on loopback, whose every model is the folder `served`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            file = tmp_path / "served" / self.path.rpartition("/")[2]
            is_listing = self.path.startswith("/api/") and "/tree/" in self.path
            body = file.read_bytes() if file.is_file() else b"[]" if is_listing else b""
            self.send_response(200 if body else 404)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            if not body:
                self.send_header("X-Error-Code", "EntryNotFound")
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("architecture", ["bert", "llama"])
def test_a_first_download_brings_the_vocabulary_too(hub, tmp_path, architecture):
    save_weights(tmp_path / "served", architecture)
    save_tokenizer(tmp_path / "served")
    environment = {
        "HF_ENDPOINT": hub,
        "HF_HUB_OFFLINE": "0",
        "HF_HUB_CACHE": str(tmp_path / "cache"),
        "NO_PROXY": "127.0.0.1",
    }

    result = subprocess.run(
        [sys.executable, "-c", LOAD_WEIGHTS_THEN_TOKENIZER],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )

    assert result.stdout == "[5, 6]\n", result.stderr


def test_a_folder_without_its_tokenizer_is_refused(tmp_path):
    save_weights(tmp_path, "bert")
    hub = Models(ModelSettings(profile="cpu", sentence_embedder=str(tmp_path)))
    with pytest.raises(ModelError, match="tokenizer's files are missing"):
        hub.sentences(["red box"], Ticket())
    hub.close()
