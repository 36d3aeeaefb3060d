import gzip
import itertools
import json
import logging
import math
import os
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pytest
from fakes import colours_in, paint
from model_server import ModelServer, Response, TetheredFakes, free_port, pictures_in, says, thinks
from recordings import drive, memory_of

from focusgraph_ros.core.errors import CancelledError, InputError, ModelError
from focusgraph_ros.core.records import Entity, SceneGraph
from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.models.backends import server as client
from focusgraph_ros.models.backends.tethered_mllm import SIGHT_QUESTION
from focusgraph_ros.models.faults import ModelUnavailableError
from focusgraph_ros.models.hub import Models
from focusgraph_ros.models.interfaces import Writing
from focusgraph_ros.models.profiles import CPU_MLLM
from focusgraph_ros.settings import Settings
from focusgraph_ros.settings.models import ModelSettings

KEY = "sk-made-up-for-this-test"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv(client.KEY_VARIABLE, KEY)
    monkeypatch.setattr(client, "FIRST_RETRY_S", 0.01)
    with ModelServer() as running:
        yield running


@pytest.fixture
def models(server):
    with closing(Models(ModelSettings(url=server.url))) as tethered:
        yield tethered


def hello(models, ticket=None):
    return models.generate(["Hello"], ticket or Ticket(), max_tokens=5)


def test_a_request_holds_the_key_the_text_and_the_picture_in_its_colours(server, models):
    ticket = Ticket()

    reply = models.generate(["At 0 s:", paint("red", 1080, 1920), "<|im_end|>?"], ticket, max_tokens=5)

    before, _, after = server.requests[0]["messages"][0]["content"]
    (sent,) = pictures_in(server.requests[0])
    assert (reply, ticket.tokens, models.mllm_name) == ("Fine.", 10, "served-7B")
    assert (before["text"], after["text"]) == ("At 0 s:", "< |im_end|>?")
    assert sent.shape == (378, 672, 3) and sent[0, 0] == pytest.approx([0, 0, 255], abs=3)
    assert server.keys == [f"Bearer {KEY}"]


@pytest.mark.parametrize("guess", ["Red", "Blue.", "I see no picture. Is it red or blue?", "No"])
def test_a_server_that_ignores_pictures_is_believed_about_none(server, tmp_path, guess):
    server.sees, server.respond = False, lambda body: says(guess)
    store = memory_of(tmp_path / "memory.db", drive(2))
    with closing(TetheredFakes(server.url)) as models:
        assert hello(models) == guess
        with pytest.raises(ModelUnavailableError, match="does not see pictures"):
            models.choose([paint("red"), "Is there a sofa?"], ["Yes", "No"], Ticket())
        with pytest.raises(ModelUnavailableError, match="does not see pictures"):
            Backlog(store, models, Settings()).drain()

    assert store.rows("SELECT state, attempts FROM clips") == [("closed", 0)]


def test_sight_is_checked_once_and_again_after_an_outage(server, models, monkeypatch):
    def look():
        models.generate([paint("green"), "What?"], Ticket(), max_tokens=5)
        return sum(SIGHT_QUESTION in str(body) for body in server.requests)

    def seeing(body):
        return says(f"It is {colours_in(pictures_in(body))[0].title()}.")

    monkeypatch.setattr(client, "REST_S", 0)
    server.sees, server.respond = False, seeing
    assert [look(), look()] == [2, 2]
    server.respond = lambda body: Response(status=404)
    with pytest.raises(ModelUnavailableError):
        look()
    server.respond = seeing
    assert look() == 4


def test_openai_behind_a_gateway_gets_16_tokens_and_may_forbid_logprobs(server, models):
    def respond(body):
        if body["max_tokens"] < 16:
            return Response("Invalid 'max_output_tokens': Expected a value >= 16", 400)
        if "logprobs" in body:
            return Response("You are not allowed to request logprobs from this model", 403)
        return says("No")

    server.respond = respond
    assert hello(models) == "No"
    assert models.choose(["Is it?"], ["Yes", "No"], Ticket()) == pytest.approx([0.1, 0.9])


def test_json_that_fits_its_limit_on_one_line_may_be_indented(server, models):
    def tokens(text):
        return re.findall(r"\w+|[^\w\s]+\n?| +", text)

    graph = SceneGraph(description="A hall.", objects=[Entity(name="box", attributes=["red"])] * 15)
    server.respond = lambda body: says("".join(tokens(graph.model_dump_json(indent=2))[: body["max_tokens"]]))

    reply = models.generate(
        ["Go"], Ticket(), max_tokens=len(tokens(graph.model_dump_json())), schema=SceneGraph
    )

    assert SceneGraph.model_validate_json(reply) == graph


def test_a_server_that_refuses_one_schema_is_still_held_to_another(server, models):
    server.respond = lambda body: (
        Response("Too deep", 400) if "relations" in str(body.get("response_format")) else says("{}")
    )
    for schema in (SceneGraph, Entity):
        models.generate(["Go"], Ticket(), max_tokens=9, schema=schema)
    assert "response_format" in server.requests[-1]


def test_a_server_with_several_models_needs_one_named(server, models):
    server.models = ["one", "two"]
    with pytest.raises(ModelUnavailableError, match=r"models\.mllm: one, two"):
        hello(models)


def test_a_question_s_calls_and_tokens_are_counted(server, models):
    server.respond, ticket = lambda body: says("Yes"), Ticket()
    models.generate_each([["One"], ["Two"]], Writing(5), ticket)
    models.choose(["Is it?"], ["Yes", "No"], ticket)
    assert (ticket.calls, ticket.tokens) == (3, 30)


def test_a_batch_reaches_the_server_at_once_and_keeps_its_order(server, models):
    together = threading.Barrier(client.REQUESTS_AT_ONCE, timeout=20)
    server.respond = lambda body: (together.wait(), says(body["messages"][0]["content"][0]["text"]))[1]
    texts = [str(number) for number in range(2 * client.REQUESTS_AT_ONCE)]

    assert models.generate_each([[text] for text in texts], Writing(5), Ticket()) == texts


def test_a_choice_comes_from_logprobs_where_the_server_has_them(server, models):
    top = [{"token": t, "logprob": math.log(p)} for t, p in [("No", 0.5), (" no", 0.1), ("Yes", 0.2)]]
    server.respond = lambda body: says("No", logprobs={"content": [{"top_logprobs": top}]})

    assert models.choose(["Is it?"], ["Yes", "No"], Ticket()) == pytest.approx([0.25, 0.75], abs=1e-4)


@pytest.mark.parametrize(
    ("text", "options", "chosen"),
    [
        ("no, not yes", ["Yes", "No"], 1),
        ("Nothing says so, but **yes**.", ["Yes", "No"], 0),
        ("A mug is there, so B.", ["a cup", "a mug"], 1),
        ("Answer: A", ["a cup", "a mug"], 0),
    ],
)
def test_a_choice_is_otherwise_read_from_the_text(server, models, text, options, chosen):
    server.respond = lambda body: says(text)
    assert models.choose(["Which?"], options, Ticket())[chosen] == pytest.approx(0.9)


def test_a_reply_that_names_no_option_is_an_error(server, models):
    with pytest.raises(ModelError, match="none of the options"):
        models.choose(["Is it?"], ["Yes", "No"], Ticket())


def test_a_field_that_the_server_refuses_is_left_out_from_then_on(server, models):
    fenced = says('```json\n{"description": "A hall."}\n```')
    server.respond = lambda body: Response("unknown field", 422) if "response_format" in body else fenced

    replies = [models.generate(["Go"], Ticket(), max_tokens=9, schema=SceneGraph) for _ in range(2)]

    assert replies == ['{"description": "A hall."}'] * 2
    assert ["response_format" in body for body in server.requests] == [True, True, False, False]


def refusing(complaints):
    """A server that complains of one field at a time."""

    def respond(body):
        found = [complaint for name, complaint in complaints.items() if name in body]
        return Response({"error": {"message": found[0]}}, 400) if found else says("Yes")

    return respond


def test_a_server_that_takes_only_max_completion_tokens_gets_the_limit_by_that_name(server, models):
    server.respond = refusing(
        {
            "chat_template_kwargs": "Unknown parameter: 'chat_template_kwargs'.",
            "max_tokens": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
            "temperature": "Unsupported value: 'temperature' does not support 0 with this model.",
        }
    )

    assert [hello(models), hello(models)] == ["Yes", "Yes"]
    assert len(server.requests) == 5
    assert server.requests[-1].keys() == {"model", "messages", "max_completion_tokens", "reasoning_effort"}
    assert server.requests[-1]["max_completion_tokens"] == 16


@pytest.mark.parametrize("complaint", ["reasoning_effort should be 'low', 'medium' or 'high'", "Bad request"])
def test_a_server_that_refuses_the_switch_for_thinking_is_still_asked_for_logprobs(server, models, complaint):
    server.respond = refusing({"reasoning_effort": complaint})
    models.choose(["Is it?"], ["Yes", "No"], Ticket())
    assert server.requests[-1]["logprobs"]


@pytest.mark.parametrize(
    "switch", [{"reasoning_effort": "none"}, {"chat_template_kwargs": {"enable_thinking": False}}]
)
def test_thinking_is_turned_off_by_the_switch_that_the_server_reads(server, models, switch):
    server.respond = lambda body: says("Fine.") if switch.items() <= body.items() else thinks(reasoning="So")
    assert hello(models) == "Fine."


def test_thinking_is_turned_off_again_after_a_fault_that_looked_like_a_refusal(server, models):
    server.respond = lambda body: (
        Response("Busy", 400) if len(server.requests) == 1 else thinks(reasoning="So")
    )
    with pytest.raises(ModelError, match="thinking"):
        hello(models)

    server.respond = lambda body: says("Fine.") if "reasoning_effort" in body else thinks(reasoning="So")
    assert hello(models) == "Fine."


@pytest.mark.parametrize(
    "message",
    [
        pytest.param({"content": "", "reasoning": "Yes or no"}, id="Ollama"),
        pytest.param({"content": None, "reasoning": "Yes or no"}, id="vLLM"),
        pytest.param({"content": "", "reasoning_content": "Yes or no"}, id="llama.cpp"),
        pytest.param({"content": "<think>Yes or no"}, id="left in the reply"),
        pytest.param({"content": ""}, id="hidden"),
    ],
)
def test_a_model_that_only_thinks_is_named_as_the_cause_and_costs_no_clip(server, tmp_path, message):
    server.respond = lambda body: thinks(**message)
    store = memory_of(tmp_path / "memory.db", drive(2))
    with closing(TetheredFakes(server.url)) as models:
        with pytest.raises(ModelError, match="served-7B spent its 16 tokens on thinking"):
            models.choose(["Is it?"], ["Yes", "No"], Ticket())
        with pytest.raises(ModelError, match="on thinking"):
            Backlog(store, models, Settings()).drain()

    assert store.rows("SELECT state, attempts FROM clips") == [("closed", 0)]


@pytest.mark.parametrize("text", ["<think>Yes, or not?</think>\nNo", "Yes, or not?</think>No"])
def test_thoughts_are_no_part_of_a_reply_or_of_a_choice(server, models, text):
    first_token = {"top_logprobs": [{"token": "Yes", "logprob": 0}]}
    server.respond = lambda body: says(text, logprobs={"content": [first_token]})

    assert hello(models) == "No"
    assert models.choose(["Is it?"], ["Yes", "No"], Ticket()).argmax() == 1


def test_a_reply_that_was_cut_short_is_a_choice_only_if_it_begins_with_one(server, models):
    server.respond = lambda body: says("**No**, there is a table with a", finish_reason="length")
    assert models.choose(["Is it?"], ["Yes", "No"], Ticket()).argmax() == 1

    server.respond = lambda body: says("The user wants a yes or a no, so", finish_reason="length")
    with pytest.raises(ModelError, match="none of the options"):
        models.choose(["Is it?"], ["Yes", "No"], Ticket())


def test_a_reply_that_was_withheld_or_cut_short_says_so(server, models, caplog):
    server.respond = lambda body: says('{"description": "A', finish_reason="length")
    models.generate(["Go"], Ticket(), max_tokens=9, schema=SceneGraph)
    assert "cut short, at 27 tokens" in caplog.text

    server.respond = lambda body: says(None, finish_reason="content_filter")
    with pytest.raises(ModelError, match="content filter"):
        hello(models)


def test_open_captions_give_a_single_slot_to_a_question_and_are_sent_again(server, models):
    slot, is_held, is_answered = threading.Lock(), threading.Event(), threading.Event()

    def respond(body):
        text = body["messages"][0]["content"][0]["text"]
        if text == "quick":
            return says(text)
        if text == "queued":  # its connection is free only once the quick reply has been read
            is_held.set()
        with slot:
            if text == "Hello":
                is_answered.set()
            elif not is_answered.is_set():
                server.wait_for_hang_up()
        return says(text)

    server.respond = respond
    texts = ["quick", *(f"slow {number}" for number in range(client.REQUESTS_AT_ONCE - 1)), "queued"]
    with ThreadPoolExecutor() as pool:
        captions = pool.submit(
            models.generate_each, [[t] for t in texts], Writing(5), Ticket(Priority.CAPTION)
        )
        try:
            assert is_held.wait(20)
            assert hello(models, Ticket.within(20)) == "Hello"
        finally:
            server.stopping.set()

    sent = [body["messages"][0]["content"][0]["text"] for body in server.requests]
    assert captions.result() == texts
    assert (sent.count("quick"), sent.count("queued")) == (1, 2)


@pytest.mark.parametrize("tokens", [2**63, 10**30, -1, math.nan, None])
def test_a_count_of_tokens_that_cannot_be_true_is_left_out(server, models, tokens):
    server.respond = lambda body: Response(says("Fine.").body | {"usage": {"total_tokens": tokens}})
    ticket = Ticket()
    assert (hello(models, ticket), ticket.tokens) == ("Fine.", 0)


@pytest.mark.parametrize("status", [200, 500])
def test_an_endless_reply_is_given_up(server, models, status):
    server.respond = lambda body: Response(itertools.repeat(b" " * 65536, 2000), status)
    with pytest.raises(ModelUnavailableError, match="over 4 MB"):
        hello(models)


def test_a_packed_reply_is_not_unpacked(server, models):
    packed = gzip.compress(json.dumps(says(" " * 5_000_000).body).encode())
    server.respond = lambda body: Response(packed, headers={"Content-Encoding": "gzip"})
    with pytest.raises(ModelUnavailableError, match="OpenAI-compatible"):
        hello(models)


def test_a_passing_fault_is_retried(server, models):
    responses = iter([Response(status=503), Response(status=429), says("Fine.")])
    server.respond = lambda body: next(responses)
    assert hello(models) == "Fine."


@pytest.mark.parametrize(
    ("response", "message", "requests"),
    [
        (Response(status=503), "HTTP 503", client.ATTEMPTS),
        (Response(status=429, headers={"Retry-After": 120}), "limits the rate", 1),
        (Response(f"bad key {KEY[:12]}", 401), client.KEY_VARIABLE, 1),
        (Response(f"bad key {KEY[:12]}", 403), client.KEY_VARIABLE, 1),
        (Response(f"no such model for {KEY}", 404), r"models\.mllm", 1),
        (Response(status=307, headers={"Location": "/elsewhere"}), "HTTP 307", 1),
        (Response(f"<html>{KEY}</html>"), "OpenAI-compatible", 1),
        (Response({"choices": []}), "OpenAI-compatible", 1),
    ],
)
def test_an_outage_is_named_without_the_key_and_the_next_call_fails_at_once(
    server, models, caplog, response, message, requests
):
    caplog.set_level(logging.DEBUG)
    server.respond = lambda body: response
    for _ in range(2):
        with pytest.raises(ModelUnavailableError, match=message) as failure:
            hello(models)

    assert len(server.requests) == requests
    assert KEY[:12] not in f"{failure.value} {caplog.text} {models.status()}"


def test_a_server_that_is_down_is_named_without_the_password_in_its_url():
    with closing(Models(ModelSettings(url=f"http://me:secret@127.0.0.1:{free_port()}"))) as models:
        with pytest.raises(ModelUnavailableError, match=r"at http://127.0.0.1:\d+/v1 can't be reached"):
            hello(models)
        assert models.capable


def test_a_slow_server_fails_before_the_deadline_so_that_there_is_time_for_another_answer(server, models):
    server.respond = lambda body: (server.stopping.wait(), says("Late."))[1]
    with pytest.raises(ModelUnavailableError, match="no reply within"):
        hello(models, Ticket.within(4))


def test_a_cancelled_call_does_not_wait_for_the_server(server, models):
    ticket = Ticket()
    server.respond = lambda body: (ticket.cancelled.set(), server.stopping.wait(), says("Late."))[2]
    with pytest.raises(CancelledError):
        hello(models, ticket)


@pytest.mark.parametrize("settings", [{"url": "localhost:8000"}, {"url": "http://"}, {"profile": "tethered"}])
def test_a_tethered_profile_without_a_proper_url_is_refused(settings):
    with pytest.raises(InputError, match=r"models\.url"):
        Models(ModelSettings(**settings))


@pytest.fixture
def transformers_serve(tmp_path):
    from transformers import AutoModelForImageTextToText, AutoProcessor

    from focusgraph_ros.models.backends.networks import pretrained

    # A copy whose processor makes one tile of a picture, not thirteen.
    folder, port = tmp_path / "SmolVLM2", free_port()
    pretrained(AutoModelForImageTextToText, CPU_MLLM, dtype="bfloat16").save_pretrained(folder)
    pretrained(AutoProcessor, CPU_MLLM, do_image_splitting=False).save_pretrained(folder)
    command = [Path(sys.executable).with_name("transformers"), "serve", folder, "--dtype", "float32"]
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    with subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port)], env=environment) as process:
        try:
            deadline = time.monotonic() + 180
            while process.poll() is None and time.monotonic() < deadline:
                with suppress(httpx.TransportError):
                    httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False)
                    break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1", str(folder)
        finally:
            process.kill()


@pytest.mark.models
def test_transformers_serve_answers_chooses_and_captions(transformers_serve, tmp_path):
    store = memory_of(tmp_path / "memory.db", drive(2))
    with closing(TetheredFakes(*transformers_serve)) as models:
        colour = models.generate([paint("red"), "What colour is this picture?"], Ticket(), max_tokens=12)
        chances = models.choose([paint("blue"), "What colour is this picture?"], ["red", "blue"], Ticket())
        Backlog(store, models, Settings()).drain()

    assert "red" in colour.lower()
    assert chances.argmax() == 1
    assert store.rows("SELECT state, captioner FROM clips") == [("captioned", transformers_serve[1])]
