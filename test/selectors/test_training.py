import json
import math
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from model_server import free_port
from safetensors.torch import load_file
from tiny_selector import CPU, WIDTH, tiny_config

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.evaluation.selection.histories import from_tours
from focusgraph_ros.models.profiles import Hardware
from focusgraph_ros.selectors.captions import Caption
from focusgraph_ros.selectors.learned import checkpoint
from focusgraph_ros.selectors.learned.config import CONFIGS, read_config
from focusgraph_ros.selectors.training import loop, passes
from focusgraph_ros.selectors.training.dataset import Example, History, write_histories

FOCUSGRAPH = str(Path(sys.executable).with_name("focusgraph"))


def tours(count=2):
    return from_tours(count, 6, random.Random(0))


def weights(folder):
    return load_file(folder / "model.safetensors") | load_file(folder / "adapter.safetensors")


def logged(folder):
    return [json.loads(line) for line in (folder / "training/log.jsonl").read_text().splitlines()]


def test_the_paper_configuration_moves_the_llm_and_the_adapter_each_at_its_own_rate(tmp_path):
    config = tiny_config(tmp_path)
    loop.train(tours(), [], config, CPU, tmp_path / "out", 1)
    torch.manual_seed(config.seed)
    before, after = checkpoint.untrained(config, WIDTH).state_dict(), weights(tmp_path / "out")

    def moved(name, prefix=""):  # AdamW's first step is the learning rate
        return float((after[name] - before[prefix + name]).abs().max())

    assert moved("model.layers.0.mlp.up_proj.weight", "llm.") == pytest.approx(1e-5, rel=0.05)
    assert moved("model.embed_tokens.weight", "llm.") == pytest.approx(1e-5, rel=0.05)
    assert moved("adapter.mlp.2.weight") == pytest.approx(1e-4, rel=0.05)
    assert logged(tmp_path / "out")[0]["caption_loss"] > 0


def test_a_run_in_bf16_changes_nothing_for_the_next_run_in_the_process(tmp_path):
    config, bf16 = tiny_config(tmp_path), Hardware("cpu", torch.bfloat16)
    loop.train(tours(1), [], config, CPU, tmp_path / "before", 1)
    loop.train(tours(1), [], config, bf16, tmp_path / "bf16", 1)
    with pytest.raises(InputError, match="other data"):
        loop.train(tours(2), [], config, bf16, tmp_path / "bf16", 1)
    loop.train(tours(1), [], config, CPU, tmp_path / "after", 1)
    assert logged(tmp_path / "after") == logged(tmp_path / "before") != logged(tmp_path / "bf16")


@pytest.mark.parametrize("base", ["paper", "small"])
def test_training_teaches_the_decoder_its_answers_and_the_llm_its_captions(tmp_path, base):
    things = ["mug", "ladder", "sofa", "door", "cat", "box"]
    history = History(
        clips=[Caption(text=thing) for thing in things],
        questions=[Example(text=thing, relevance={place: 1}) for place, thing in enumerate(things)],
    )
    rates = {"llm_learning_rate": 1e-2, "adapter_learning_rate": 5e-3, "gradient_checkpointing": False}
    config = tiny_config(tmp_path, base, question_prefix="?", save_every=1000, caption_weight=1.0, **rates)
    loop.train([history], [history], config, CPU, tmp_path / "out", 160)
    untrained, early, *_, late, trained = logged(tmp_path / "out")
    assert trained["first"] == 1 > untrained["first"]
    assert late["caption_loss"] < 0.7 * early["caption_loss"]


def test_a_run_that_is_killed_and_resumed_ends_as_one_that_was_not(tmp_path, monkeypatch):
    config = tiny_config(tmp_path, questions_per_step=8, captions_per_pass=1, save_every=2)
    loop.train(tours(), [], config, CPU, tmp_path / "whole", 9)
    learn, steps = loop._learn, []

    def learn_until_killed(*arguments):
        steps.append(1)
        if len(steps) == 6:
            raise KeyboardInterrupt
        return learn(*arguments)

    monkeypatch.setattr(loop, "_learn", learn_until_killed)
    with pytest.raises(KeyboardInterrupt):
        loop.train(tours(), [], config, CPU, tmp_path / "resumed", 9)
    loop.train(tours(), [], config, CPU, tmp_path / "resumed", 9)
    assert len(steps) == 6 + 5
    torch.testing.assert_close(weights(tmp_path / "resumed"), weights(tmp_path / "whole"))


def test_two_processes_learn_what_one_does(tmp_path):
    config = tiny_config(tmp_path, questions_per_pass=3, captions_per_pass=1)
    (tmp_path / "config.json").write_text(config.model_dump_json())
    write_histories(tmp_path / "data.jsonl", tours())
    train = [FOCUSGRAPH, "selector", "train", "data.jsonl", "--config", "config.json", "--max-steps", "2"]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--no-python"]
    launch += ["--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": "lo"}
    for command in ([*train, "--out", "one"], [*launch, *train, "--out", "two"]):
        subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=300)

    assert len(list((tmp_path / "two/training/vectors").iterdir())) == 2  # each embedded its share
    one, two = (
        torch.load(tmp_path / out / "training/state.pt")["optimizer"]["state"] for out in ("one", "two")
    )
    one, two = (torch.cat([each["exp_avg"].flatten() for each in state.values()]) for state in (one, two))
    assert torch.cosine_similarity(one, two, dim=0) > 0.99
    assert logged(tmp_path / "two") == [pytest.approx(logged(tmp_path / "one")[0], rel=0.01)]


def test_a_folder_is_neither_resumed_on_other_data_nor_taken_from_its_owner(tmp_path):
    config = tiny_config(tmp_path, "small")
    loop.train(tours(1), [], config, CPU, tmp_path / "out", 1)
    with pytest.raises(InputError, match="other data"):
        loop.train(tours(2), [], config, CPU, tmp_path / "out", 2)
    with pytest.raises(InputError, match="no training run"):
        loop.train(tours(1), [], config, CPU, tmp_path / "llm", 1)


def test_the_rate_warms_up_and_falls_on_a_cosine():
    shares = [loop.cosine_schedule(step, 1000) for step in (1, 30, 251, 501, 1000)]
    assert shares == pytest.approx([1 / 30, 1, (1 + math.sqrt(0.5)) / 2, 0.5, 0], abs=0.003)


def test_an_epoch_asks_every_question_once_and_gives_each_process_a_pass():
    histories = tours(5)
    steps = passes.epoch(histories, CONFIGS["paper"].model_copy(update={"questions_per_step": 16}), 1, 0)
    asked = [text for step in steps for each in step for text in each.questions]
    assert sorted(asked) == sorted(q.text for history in histories for q in history.questions)
    assert all(len(step) >= 4 for step in passes.epoch(histories, CONFIGS["small"], 4, 0))


def test_the_target_is_the_eight_best_clips_by_grade():
    example = Example(text="?", relevance={place: place + 0.5 for place in range(12)})
    ((only,),) = passes.epoch(
        [History(clips=[Caption(text="")] * 12, questions=[example])], CONFIGS["paper"], 1, 0
    )
    assert only.answers == [[11, 10, 9, 8, 7, 6, 5, 4]]


def test_a_long_history_is_trained_on_in_windows_and_loses_no_question():
    questions = [Example(text="early", relevance={1: 1}), Example(text="late", relevance={7: 0.5, 17: 1})]
    history = History(clips=[Caption(text=str(n)) for n in range(20)], questions=questions)
    pieces = passes.windows([history], 8)
    answers = [
        (q.text, piece.clips[c].text) for piece in pieces for q in piece.questions for c in q.relevance
    ]
    assert answers == [("early", "1"), ("late", "17")]


def test_a_configuration_file_changes_its_base(tmp_path):
    (tmp_path / "mine.yaml").write_text("{base: small, llm_learning_rate: 2e-4}")
    assert read_config(tmp_path / "mine.yaml") == CONFIGS["small"].model_copy(
        update={"llm_learning_rate": 2e-4}
    )


@pytest.mark.parametrize("text", ["", "[1, 2]", "base: huge", "max_clips: 1", "layers: 3", "{", "1: 2"])
def test_a_bad_configuration_is_refused_in_one_line(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=r"\A.*mine\.yaml.*\Z"):
        read_config(tmp_path / "mine.yaml")
