"""Requests to a model server: timeouts, bounded retries, and a key that goes nowhere else."""

from __future__ import annotations

import asyncio
import os
import re
import time
from collections.abc import Coroutine, Sequence
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

from focusgraph_ros.core.errors import InputError, ModelError
from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.models.faults import ModelUnavailableError, cause

Reply = TypeVar("Reply", bound=BaseModel)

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
LONGEST_REPLY_MB = 4


class RefusedError(ModelError):
    """The server works, but not on this request."""

    words: frozenset[str] = frozenset()  # of its reply, which may name the field at fault


class _TooLongError(Exception):
    pass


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
        """POST each body, several at once; None is a GET. Call this within a job.

        A server may have a single slot, so open requests are closed for more urgent work and sent again.
        """
        if time.monotonic() < self._rests_until:
            raise ModelUnavailableError(self._outage)
        limit_s = QUESTION_TIMEOUT_S if ticket.priority is Priority.QUESTION else BACKLOG_TIMEOUT_S
        replies: dict[int, bytes] = {}
        try:
            while len(replies) < len(bodies):
                ticket.checkpoint()
                timeout_s = min(limit_s, SHARE_OF_DEADLINE * ticket.remaining_s)
                asyncio.run(
                    _while_wanted(self._send_all(path, bodies, replies, timeout_s), timeout_s, ticket)
                )
            return [shape.model_validate_json(replies[index]) for index in range(len(bodies))]
        except _TooLongError:
            raise self.unavailable(f"sent a reply of over {LONGEST_REPLY_MB} MB; check models.url") from None
        except asyncio.TimeoutError:
            raise self.unavailable(f"gave no reply within {timeout_s:.1f} s; check its load") from None
        except ValidationError:
            raise self.unavailable(
                "does not reply as an OpenAI-compatible server; check models.url"
            ) from None
        except httpx.HTTPStatusError as error:
            raise self._failure(error.response) from None
        except httpx.HTTPError as error:
            raise self.unavailable(f"can't be reached ({self._quoted(error)}); check that it runs") from None

    async def _send_all(
        self, path: str, bodies: Sequence[Any], replies: dict[int, bytes], timeout_s: float
    ) -> None:
        """Add to `replies` those that it lacks, each as it comes."""
        url = self._url.copy_with(path=f"{self._url.path}/{path}", userinfo=b"", query=None)

        async def send(index: int) -> None:
            replies[index] = await _send(client, url, bodies[index], timeout_s)

        async with httpx.AsyncClient(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT_S),
            limits=httpx.Limits(max_connections=REQUESTS_AT_ONCE),
            verify=self._tls,
            trust_env=False,  # pictures go to the address given, and through no proxy
        ) as client:
            await asyncio.gather(*(send(index) for index in range(len(bodies)) if index not in replies))

    def _failure(self, response: httpx.Response) -> ModelError:
        status = response.status_code
        is_of_field = status == 403 and "logprobs" in response.text  # OpenAI's way to refuse them
        if status in (401, 403) and not is_of_field:  # such a reply may quote part of the key
            return self.unavailable(f"refuses access (HTTP {status}); check {KEY_VARIABLE}")
        if status == 429:
            return self.unavailable("limits the rate of requests (HTTP 429); wait", _retry_after_s(response))
        said = f"replied HTTP {status} ({self._quoted(response.text)})"
        if status in (400, 403, 413, 422, 500):
            refusal = RefusedError(f"The model server at {self.address} {said}.")
            refusal.words = frozenset(re.findall(r"\w+", response.text))
            return refusal
        return self.unavailable(f"{said}; check it, models.url and models.mllm", _retry_after_s(response))

    def unavailable(self, why: str, rest_s: float = 0.0) -> ModelUnavailableError:
        self._outage = f"The model server at {self.address} {why}."
        self._rests_until = time.monotonic() + min(max(rest_s, REST_S), LONGEST_REST_S)
        return ModelUnavailableError(self._outage)

    def _quoted(self, said: Exception | str) -> str:
        return cause(str(said).replace(self._key, "***") if self._key and str(said) else said)


async def _send(client: httpx.AsyncClient, url: httpx.URL, body: Any, timeout_s: float) -> bytes:
    async def send_once() -> bytes:
        method, content = "GET" if body is None else "POST", bytearray()
        # Nothing is unpacked, since a small packed reply can hold one of any size.
        async with client.stream(method, url, json=body, headers={"Accept-Encoding": "identity"}) as response:
            async for chunk in response.aiter_raw():
                content += chunk
                if len(content) > LONGEST_REPLY_MB * 1e6:
                    raise _TooLongError
        response.headers.pop("Content-Encoding", None)
        whole = httpx.Response(
            response.status_code, headers=response.headers, content=bytes(content), request=response.request
        )
        return whole.raise_for_status().content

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


async def _while_wanted(requests: Coroutine[Any, Any, None], timeout_s: float, ticket: Ticket) -> None:
    """Leaving early closes the connections, which makes a server stop writing."""
    task = asyncio.ensure_future(asyncio.wait_for(requests, timeout_s))
    while not (await asyncio.wait([task], timeout=0.05))[0]:
        if not ticket.checkpoint(pause=False):
            return
    task.result()
