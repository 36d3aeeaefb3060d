"""The gpu profile in half precision, on tiny Qwen models with random weights: on CUDA if there is one."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Literal

import pytest
import torch
import transformers
from pydantic import BaseModel
from recordings import drive, memory_of, scene
from tokenizers.pre_tokenizers import ByteLevel

from focusgraph_ros.core.errors import CancelledError, ModelError
from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.index import captioner
from focusgraph_ros.models import profiles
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


def test_even_random_weights_keep_to_a_schema(models):
    class Verdict(BaseModel, extra="forbid"):
        room: Literal["hall", "kitchen"]
        is_lit: bool

    replies = models.generate_each([[scene(1), "Where?"], ["And now?"]], Writing(60, Verdict), Ticket())

    rooms = [Verdict.model_validate_json(reply).room for reply in replies]
    assert len(rooms) == 2 and set(rooms) <= {"hall", "kitchen"}
