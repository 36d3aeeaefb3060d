"""An OpenAI-compatible server on loopback that misbehaves on demand."""

import base64
import json
import select
import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
from fakes import FakeModels, colours_in

from focusgraph_ros.models.backends.tethered_mllm import SIGHT_QUESTION
from focusgraph_ros.models.hub import Models
from focusgraph_ros.settings.models import ModelSettings


@dataclass
class Response:
    body: object = ""  # text, bytes, JSON, or an iterator of bytes
    status: int = 200
    headers: dict = field(default_factory=dict)


def says(text, **choice):
    return Response({"choices": [{"message": {"content": text}, **choice}], "usage": {"total_tokens": 10}})


def thinks(**message):
    """A reply whose tokens ran out before the thinking ended."""
    return Response({"choices": [{"message": message, "finish_reason": "length"}]})


def pictures_in(body):
    urls = [part["image_url"]["url"] for part in body["messages"][0]["content"] if "image_url" in part]
    return [cv2.imdecode(np.frombuffer(base64.b64decode(url.split(",")[1]), np.uint8), 1) for url in urls]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class ModelServer(ThreadingHTTPServer):
    """`respond` turns a request's JSON into a `Response`. It can wait on `stopping` to be slow.

    While it `sees`, it passes the check of its sight by itself, and keeps no record of that.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.models = ["served-7B"]
        self.respond = lambda body: says("Fine.")
        self.requests, self.keys, self.sees = [], [], True
        self.stopping, self.handled = threading.Event(), threading.local()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def wait_for_hang_up(self):
        """Within `respond`: work on the request for as long as its client is there."""
        while not (self.stopping.is_set() or select.select([self.handled.connection], [], [], 0.01)[0]):
            pass

    def __exit__(self, *error):
        self.stopping.set()
        self.shutdown()
        super().__exit__(*error)


class TetheredFakes(FakeModels):
    """The real client of a server, beside fake embedders."""

    def __init__(self, url, mllm="served-7B"):
        super().__init__()
        Models.__init__(self, ModelSettings(url=url, mllm=mllm))
        self._queue.linger_s = self._mllm_queue.linger_s = 0.0


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(Response({"data": [{"id": name} for name in self.server.models]}))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.sees and SIGHT_QUESTION in str(body):
            self._send(Response({"choices": [{"message": {"content": colours_in(pictures_in(body))[0]}}]}))
            return
        self.server.requests.append(body)
        self.server.keys.append(self.headers["Authorization"])
        self.server.handled.connection = self.connection
        self._send(self.server.respond(body))

    def _send(self, response):
        chunks, headers = response.body, response.headers
        if not isinstance(chunks, Iterator):
            content = chunks if isinstance(chunks, (str, bytes)) else json.dumps(chunks)
            chunks = [content.encode() if isinstance(content, str) else content]
            headers = {"Content-Length": len(chunks[0]), **headers}
        with suppress(ConnectionError):  # the client gave up
            self.send_response(response.status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.writelines(chunks)

    def log_message(self, *args):
        pass
