import copy

import pytest
import torch
from transformers import SmolVLMConfig, SmolVLMForConditionalGeneration

from focusgraph_ros.models.backends.networks import DecodingLinear, accelerate

LAYERS = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}
IMAGE = 5
PRECISIONS = [torch.float32] + [torch.bfloat16] * torch.ops.mkldnn._is_mkldnn_bf16_supported()


@pytest.fixture(scope="module")
def plain():
    torch.manual_seed(0)
    config = SmolVLMConfig(
        vision_config={**LAYERS, "image_size": 16, "patch_size": 4, "initializer_range": 0.1},
        text_config={**LAYERS, "num_key_value_heads": 2, "vocab_size": 96, "initializer_range": 0.1},
        image_token_id=IMAGE,
        pad_token_id=0,
    )
    return SmolVLMForConditionalGeneration(config).eval().requires_grad_(False)


@pytest.mark.parametrize("dtype", PRECISIONS)
@pytest.mark.parametrize("padding", [0, 2])
def test_an_accelerated_model_writes_with_the_logits_of_the_plain_one(plain, dtype, padding):
    fast = copy.deepcopy(plain).to(dtype)
    accelerate(fast)
    ids = torch.tensor(
        [[9, 8, 7, *[IMAGE] * 4, 11], [0] * padding + [6] * (3 - padding) + [IMAGE] * 4 + [12]]
    )
    pixels = torch.randn(2, 1, 3, 16, 16)

    written = fast.generate(
        input_ids=ids,
        attention_mask=ids > 0,
        pixel_values=pixels,
        max_new_tokens=4,
        suppress_tokens=[0, IMAGE],
        eos_token_id=None,
        output_logits=True,
        return_dict_in_generate=True,
    )

    read = written.sequences[:, :-1]
    exact = plain(input_ids=read, attention_mask=read > 0, pixel_values=pixels).logits[:, -4:]
    assert isinstance(fast.lm_head, DecodingLinear)
    assert (torch.stack(written.logits, 1) - exact).std() < 0.05 * exact.std()
