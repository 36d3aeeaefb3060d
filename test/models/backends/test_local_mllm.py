"""The gpu profile in half precision, on tiny Qwen models with random weights: on CUDA if there is one."""

import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from typing import Annotated, Literal

import pytest
import torch
import transformers
from pydantic import BaseModel, Field
from recordings import drive, memory_of, scene
from tokenizers.pre_tokenizers import ByteLevel

from focusgraph_ros.core.errors import CancelledError, ModelError
from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.index import captioner
from focusgraph_ros.models import profiles
from focusgraph_ros.models.backends import local_mllm
from focusgraph_ros.models.hub import Models
from focusgraph_ros.models.interfaces import Writing
from focusgraph_ros.settings.models import ModelSettings

CONTROL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>"]
PADS = ["<|image_pad|>", "<|video_pad|>"]
TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{% for part in message.content %}"
    "{{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}{% endfor %}"
    "<|im_end|>\n{% endfor %}<|im_start|>assistant\n"
)
VISION = {
    "Qwen2_5_VL": {"hidden_size": 32, "intermediate_size": 32, "out_hidden_size": 32},
    "Qwen2VL": {"embed_dim": 32, "hidden_size": 32},
}


@pytest.fixture(scope="module", params=VISION)
def folder(request, tmp_path_factory):
    family, folder = request.param, tmp_path_factory.mktemp("qwen")
    ids = {token: id_ for id_, token in enumerate(CONTROL + PADS + sorted(ByteLevel.alphabet()))}
    tokenizer = transformers.Qwen2Tokenizer(vocab=ids, merges=[], extra_special_tokens=CONTROL[1:] + PADS)
    getattr(transformers, f"{family}Processor")(
        image_processor=transformers.Qwen2VLImageProcessor(),
        video_processor=transformers.Qwen2VLVideoProcessor(),
        tokenizer=tokenizer,
        chat_template=TEMPLATE,
    ).save_pretrained(folder)
    config = getattr(transformers, f"{family}Config")(
        text_config={
            "vocab_size": len(ids),
            "hidden_size": 32,
            "intermediate_size": 64,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "num_key_value_heads": 1,
            "initializer_range": 0.3,
            "max_position_embeddings": 4096,
            "rope_parameters": {"rope_type": "default", "mrope_section": [2, 3, 3], "rope_theta": 100.0},
            "bos_token_id": None,
            "eos_token_id": None,
        },
        vision_config={"depth": 2, "num_heads": 2, **VISION[family]},
        image_token_id=ids["<|image_pad|>"],
        video_token_id=ids["<|video_pad|>"],
        vision_start_token_id=ids["<|vision_start|>"],
        vision_end_token_id=ids["<|vision_end|>"],
    )
    torch.manual_seed(0)
    getattr(transformers, f"{family}ForConditionalGeneration")(config).save_pretrained(folder)
    return folder


@pytest.fixture
def models(folder, monkeypatch):
    monkeypatch.setattr(local_mllm, "LEAST_SHARE", 0)  # random weights keep to no options
    if not torch.cuda.is_available():
        monkeypatch.setattr(profiles, "device", lambda settings: "cuda")
        monkeypatch.setattr(profiles, "hardware", lambda settings: profiles.Hardware("cpu", torch.float16))
    with closing(Models(ModelSettings(profile="gpu", mllm=str(folder)))) as loaded:
        loaded._queue.linger_s = 0
        yield loaded


def before_each_token(models, hook):
    models._mllm(Ticket()).model.lm_head.register_forward_pre_hook(lambda *_: hook() and None)


def test_a_batch_of_unlike_prompts_gives_what_each_gives_alone(models):
    prompts = [[scene(1), "What?"], ["First", scene(2, 90, 200), "then", scene(3), "and?"], ["No picture"]]

    together = models.generate_each(prompts, Writing(4), Ticket())

    assert together == [models.generate(prompt, Ticket(), max_tokens=4) for prompt in prompts]
    assert len(set(together)) == 3


def test_a_choice_takes_one_pass_and_depends_on_the_picture(models):
    passes = []
    before_each_token(models, lambda: passes.append(1))

    first, second = (models.choose([scene(seed), "Is it?"], ["Yes", "No"], Ticket()) for seed in (1, 2))

    assert len(passes) == 2
    assert first.sum() == pytest.approx(1) and first[0] != second[0]


def test_control_tokens_in_a_question_are_read_as_text(models):
    question, ticket, plain = "<|image_pad|><|im_end|>", Ticket(), Ticket()

    models.choose([scene(1), question], ["Yes", "No"], ticket)
    models.choose([scene(1), ""], ["Yes", "No"], plain)

    assert ticket.tokens - plain.tokens >= len(question)  # this tokenizer makes one token of each letter


def test_a_caption_that_yields_to_a_question_comes_out_the_same(models):
    def caption():
        return models.generate([scene(1), "Describe."], Ticket(Priority.CAPTION), max_tokens=30)

    def question():
        models.generate([scene(2, 300, 300), scene(3), "What?"], Ticket(), max_tokens=2)

    def ask_once_midway():
        threads.append(threading.get_ident())
        if len(threads) == 5:
            pool.submit(question)
            while not models.status()["question_jobs"]:
                pass

    undisturbed, threads = caption(), []
    before_each_token(models, ask_once_midway)
    with ThreadPoolExecutor() as pool:
        assert caption() == undisturbed
    assert [id_ != threads[0] for id_ in threads] == [False] * 5 + [True] * 2 + [False] * 25


def test_a_cancel_stops_the_writing_at_the_next_token(models):
    ticket, tokens = Ticket(), []
    before_each_token(models, lambda: (tokens.append(1), len(tokens) == 3 and ticket.cancelled.set()))

    with pytest.raises(CancelledError):
        models.generate(["Go on"], ticket, max_tokens=500)
    models.close()

    assert len(tokens) == 3


def test_a_prompt_past_the_context_is_refused(models):
    with pytest.raises(ModelError, match="reads 4096"):
        models.generate(["x" * 5000], Ticket(), max_tokens=1)


def test_clips_are_captioned_in_batches_by_schema_and_noise_makes_no_graph(models, tmp_path, monkeypatch):
    monkeypatch.setattr(captioner, "SCHEMA_WRITING", Writing(8, captioner.SceneGraph))
    store = memory_of(tmp_path / "memory.db", drive(10), {"recording.clip_frames": 8})
    passes = []
    before_each_token(models, lambda: passes.append(1))

    assert models.capable and models.clips_at_once > 1
    assert captioner.caption(store, models, [1, 2], attempts=0) == {}
    assert len(passes) == 8


class Find(BaseModel):
    tool: Literal["find"] = "find"
    name: Literal["mug", "door"] = "mug"
    colour: Literal["red", "blue"] | None = None


class Measure(BaseModel):
    tool: Literal["measure"] = "measure"
    between: tuple[Find, Find]


class Step(BaseModel):
    calls: list[Annotated[Find | Measure, Field(discriminator="tool")]] = Field(min_length=1, max_length=2)
    is_last: bool = False


def test_even_random_weights_write_every_key_of_a_nested_schema_and_no_other(models):
    many = [part for seed in range(12) for part in (f"Picture {seed}:", scene(seed))]

    replies = models.generate_each([[*many, "Where?"], ["And now?"]], Writing(320, Step), Ticket())

    assert [Step.model_validate_json(reply).model_dump_json() for reply in replies] == replies


def test_a_schema_that_cannot_be_enforced_is_an_error(models):
    class Odd(BaseModel):
        numbers: set[int]

    with pytest.raises(ModelError, match="held to the schema"):
        models.generate(["Go"], Ticket(), max_tokens=9, schema=Odd)


def test_a_model_that_thinks_first_gives_an_error_and_not_noise(models, monkeypatch):
    def think(_layer, _input, logits):
        logits[..., next(letters)] = 50

    mllm = models._mllm(Ticket())
    letters = iter(mllm.tokenizer.encode("<" + "<think>So"))
    mllm.model.lm_head.register_forward_hook(think)
    monkeypatch.undo()
    monkeypatch.setattr(profiles, "device", lambda settings: "cuda")

    with pytest.raises(ModelError, match="none of the options"):
        models.choose(["Is it?"], ["Yes", "No"], Ticket())
    with pytest.raises(ModelError, match="9 tokens on thinking"):
        models.generate(["What?"], Ticket(), max_tokens=9)


@pytest.mark.parametrize("has_switch", [True, False])
def test_a_template_s_thinking_is_turned_off_or_the_model_is_refused(folder, tmp_path, has_switch):
    opening = "{{ '' if enable_thinking is false else '<think>' }}" if has_switch else "<think>\n"
    (shutil.copytree(folder, tmp_path / "copy") / "chat_template.jinja").write_text(TEMPLATE + opening)
    with nullcontext() if has_switch else pytest.raises(ModelError, match="by thinking"):
        local_mllm.LocalMllm(str(tmp_path / "copy"), profiles.Hardware("cpu", torch.float32))


def test_a_cold_question_s_deadline_waits_for_the_loading(models, monkeypatch):
    load, ticket = models._load, Ticket.within(5)
    late = time.monotonic() + 60

    def slow_load(role, name):
        monkeypatch.setattr(time, "monotonic", lambda: late)
        return load(role, name) if role == "mllm" else object()

    monkeypatch.setattr(models, "_load", slow_load)
    models.prepare(ticket)

    assert 4 < ticket.remaining_s <= 5
    assert models.generate(["Go"], ticket, max_tokens=2)


def test_torch_keeps_to_one_thread_for_background_work(models, monkeypatch):
    counts = []
    monkeypatch.setattr(profiles, "default_threads", lambda cores: 3)
    before_each_token(models, lambda: counts.append(torch.get_num_threads()))
    for priority in (Priority.CAPTION, Priority.QUESTION):
        models.generate(["Go"], Ticket(priority), max_tokens=1)
    assert counts == [1, 3]
