"""Selectors of the paper's architectures, tiny and with random weights, and captioned memories for them."""

import torch
from recordings import drive, memory_of
from tokenizers.pre_tokenizers import ByteLevel
from transformers import ModernBertConfig, ModernBertModel, Qwen2Config, Qwen2ForCausalLM, Qwen2Tokenizer

from focusgraph_ros.core.records import Entity, SceneGraph
from focusgraph_ros.models.profiles import Hardware
from focusgraph_ros.selectors.learned import checkpoint
from focusgraph_ros.selectors.learned.config import CONFIGS
from focusgraph_ros.store import graphs, reads

CPU = Hardware("cpu", torch.float32)
WIDTH = 32


def tiny_config(folder, base="paper", **changes):
    """One of the two configurations, with tiny models saved in `folder` in place of its own."""
    vocabulary = {token: id_ for id_, token in enumerate(["<|endoftext|>", *sorted(ByteLevel.alphabet())])}
    shape = {"vocab_size": len(vocabulary), "hidden_size": WIDTH, "intermediate_size": 2 * WIDTH}
    shape |= {"num_hidden_layers": 2, "num_attention_heads": 4, "initializer_range": 0.2}
    special = {f"{name}_token_id": 0 for name in ("pad", "bos", "eos", "cls", "sep")}
    torch.manual_seed(0)
    models = {
        "encoder": ModernBertModel(ModernBertConfig(**shape, **special)),
        "llm": Qwen2ForCausalLM(Qwen2Config(**shape, num_key_value_heads=2, tie_word_embeddings=True)),
    }
    for name, model in models.items():
        model.save_pretrained(folder / name)
        Qwen2Tokenizer(vocabulary, merges=[]).save_pretrained(folder / name)
    return CONFIGS[base].model_copy(update={name: str(folder / name) for name in models} | changes)


def tiny_checkpoint(folder, base="paper", **changes):
    checkpoint.save(checkpoint.untrained(tiny_config(folder, base, **changes), WIDTH), folder / "selector")
    return str(folder / "selector")


def caption(store, things):
    """Give each clip that has no caption the next of `things` to show."""
    waiting = [clip for clip in reads.clips(store) if clip.state == "closed"]
    for clip, thing in zip(waiting, things, strict=False):
        graph = SceneGraph(description=f"A {thing} is here.", objects=[Entity(name=thing)])
        assert graphs.add_graph(store, clip.id, graph, "test", [])
    return store


def captioned_memory(path, things, clip_frames=4):
    changes = {"recording.clip_frames": clip_frames, "recording.skip_unchanged": False}
    return caption(memory_of(path, drive(len(things) * clip_frames), changes), things)
