"""Requests to a model server: timeouts, bounded retries, and a key that goes nowhere else."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import Coroutine, Sequence
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

from focusgraph_ros.errors import InputError, ModelError
from focusgraph_ros.models.faults import ModelUnavailableError, cause
from focusgraph_ros.models.scheduler import checkpoint
from focusgraph_ros.models.ticket import Priority, Ticket

Reply = TypeVar("Reply", bound=BaseModel)
T = TypeVar("T")

KEY_VARIABLE = "FOCUSGRAPH_API_KEY"
REQUESTS_AT_ONCE = 4
ATTEMPTS = 3
FIRST_RETRY_S = 0.25
CONNECT_TIMEOUT_S = 3.0
QUESTION_TIMEOUT_S = 60.0
BACKLOG_TIMEOUT_S = 300.0
SHARE_OF_DEADLINE = 0.8  # the rest is left for an answer without the server
REST_S = 5.0  # after an outage, calls fail at once for this long
LONGEST_REST_S = 300.0


class RefusedError(ModelError):
    """The server works, but not on this request."""


class Server:
    def __init__(self, url: str) -> None:
        try:
            self._url = httpx.URL(url)
        except httpx.InvalidURL:
            self._url = httpx.URL()
        if self._url.scheme not in ("http", "https") or not self._url.host:
            raise InputError("models.url must look like http://host:8000/v1.")
        path = self._url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self._url = self._url.copy_with(path=path)
        self.address = f"{self._url.scheme}://{self._url.netloc.decode()}{path}"  # without any credentials
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds characters that no key has; set it again.")
        self._tls = httpx.create_ssl_context()
        self._outage, self._rests_until = "", 0.0

    def ask(self, path: str, bodies: Sequence[Any], shape: type[Reply], ticket: Ticket) -> list[Reply]:
        """POST each body, several at once; None is a GET. Call this within a job."""
        if time.monotonic() < self._rests_until:
            raise ModelUnavailableError(self._outage)
        limit_s = QUESTION_TIMEOUT_S if ticket.priority is Priority.QUESTION else BACKLOG_TIMEOUT_S
        timeout_s = min(limit_s, SHARE_OF_DEADLINE * ticket.remaining_s)
        try:
            responses = asyncio.run(_while_wanted(self._send_all(path, bodies, timeout_s), timeout_s))
            return [shape.model_validate_json(response.content) for response in responses]
        except asyncio.TimeoutError:
            raise self._unavailable(f"gave no reply within {timeout_s:.1f} s; check its load") from None
        except ValidationError:
            raise self._unavailable(
                "does not reply as an OpenAI-compatible server; check models.url"
            ) from None
        except httpx.HTTPStatusError as error:
            raise self._failure(error.response) from None
        except httpx.HTTPError as error:
            raise self._unavailable(f"can't be reached ({self._quoted(error)}); check that it runs") from None

    async def _send_all(self, path: str, bodies: Sequence[Any], timeout_s: float) -> list[httpx.Response]:
        url = self._url.copy_with(path=f"{self._url.path}/{path}", userinfo=b"", query=None)
        async with httpx.AsyncClient(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT_S),
            limits=httpx.Limits(max_connections=REQUESTS_AT_ONCE),
            verify=self._tls,
            trust_env=False,  # pictures go to the address given, and through no proxy
        ) as client:
            return await asyncio.gather(*(_send(client, url, body, timeout_s) for body in bodies))

    def _failure(self, response: httpx.Response) -> ModelError:
        status = response.status_code
        if status in (401, 403):  # such a reply may quote part of the key
            return self._unavailable(f"refuses access (HTTP {status}); check {KEY_VARIABLE}")
        if status == 429:
            return self._unavailable("limits the rate of requests (HTTP 429); wait", _retry_after_s(response))
        said = f"replied HTTP {status} ({self._quoted(response.text)})"
        if status in (400, 413, 422, 500):
            return RefusedError(f"The model server at {self.address} {said}.")
        return self._unavailable(f"{said}; check it, models.url and models.mllm", _retry_after_s(response))

    def _unavailable(self, why: str, rest_s: float = 0.0) -> ModelUnavailableError:
        self._outage = f"The model server at {self.address} {why}."
        self._rests_until = time.monotonic() + min(max(rest_s, REST_S), LONGEST_REST_S)
        return ModelUnavailableError(self._outage)

    def _quoted(self, said: Exception | str) -> str:
        return cause(str(said).replace(self._key, "***") if self._key and str(said) else said)


async def _send(client: httpx.AsyncClient, url: httpx.URL, body: Any, timeout_s: float) -> httpx.Response:
    async def send_once() -> httpx.Response:
        response = await client.request("GET" if body is None else "POST", url, json=body)
        return response.raise_for_status()

    def is_worth_retrying(error: BaseException) -> bool:
        if isinstance(error, httpx.HTTPStatusError):
            is_passing = error.response.status_code in (408, 429) or error.response.is_server_error
            return is_passing and _retry_after_s(error.response) <= min(REST_S, timeout_s) / ATTEMPTS
        return isinstance(error, (httpx.NetworkError, httpx.RemoteProtocolError))

    retrying = AsyncRetrying(
        retry=retry_if_exception(is_worth_retrying),
        stop=stop_after_attempt(ATTEMPTS),
        wait=_pause_s,
        reraise=True,
    )
    return await retrying(send_once)


def _pause_s(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked_s = _retry_after_s(error.response) if isinstance(error, httpx.HTTPStatusError) else 0.0
    return max(asked_s, FIRST_RETRY_S * 2 ** (state.attempt_number - 1))


def _retry_after_s(response: httpx.Response) -> float:
    seconds = response.headers.get("Retry-After", "")
    return float(seconds) if seconds.isdecimal() else 0.0


async def _while_wanted(requests: Coroutine[Any, Any, T], timeout_s: float) -> T:
    """Giving up closes the connections, which makes a server stop writing."""
    task = asyncio.ensure_future(asyncio.wait_for(requests, timeout_s))
    while not task.done():
        await asyncio.wait([task], timeout=0.05)
        checkpoint()
    return task.result()
