"""Each default model on ONNX Runtime, beside the same model on torch in fp32."""

import numpy as np
import pytest
import torch
from matplotlib.cbook import get_sample_data
from PIL import Image

from focusgraph_ros.core.errors import CancelledError, ModelError
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.models.backends.cpu.minilm import MiniLm
from focusgraph_ros.models.backends.cpu.siglip import Siglip
from focusgraph_ros.models.backends.cpu.smolvlm import SmolVlm
from focusgraph_ros.models.backends.encoders import DualEncoder, MeanPooledEncoder
from focusgraph_ros.models.backends.local_mllm import LocalMllm
from focusgraph_ros.models.interfaces import Writing
from focusgraph_ros.models.profiles import CPU_MLLM, Hardware
from focusgraph_ros.settings.models import ModelSettings

pytestmark = pytest.mark.models
FP32, DEFAULTS = Hardware("cpu", torch.float32), ModelSettings()
PHOTO = np.array(Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False)))[..., ::-1].copy()
TEXTS = ["A Flag", "a hat", "the  café's 3.5 m door\n", "<eos> [SEP] <image>", "梯子 🪜", "", "box " * 300]


def test_the_embedder_gives_the_scores_of_fp32():
    ours, exact = Siglip(DEFAULTS.embedder, 1), DualEncoder(DEFAULTS.embedder, FP32)

    scores, exact_scores = (
        model.logit_scale * model.views([PHOTO], Ticket()) @ model.phrases(TEXTS, Ticket()).T
        for model in (ours, exact)
    )

    assert (ours.windows == exact.windows).all()
    assert np.abs(scores - exact_scores).mean(axis=1).max() < 0.2 < 0.2 * exact_scores.std()


def test_sentences_get_the_vectors_of_fp32():
    ours, exact = MiniLm(DEFAULTS.sentence_embedder, 1), MeanPooledEncoder(DEFAULTS.sentence_embedder, FP32)
    assert ours.sentences(TEXTS, Ticket()) == pytest.approx(exact.sentences(TEXTS), abs=1e-4)


@pytest.fixture(scope="module")
def mllm():
    return SmolVlm(CPU_MLLM, 1)


def test_the_mllm_reads_the_tokens_of_its_own_template_and_gives_the_odds_of_fp32(mllm):
    exact = LocalMllm(CPU_MLLM, FP32)
    prompts = [[PHOTO, f"Is there a {thing}? Answer yes or no."] for thing in ("hat", "dog")]
    prompts.append(["The sky is green. " * 60, "Is the sky green? Answer yes or no."])  # read in two parts

    for prompt in prompts:
        odds = [np.log(np.divide(*model.choose(prompt, ["Yes", "No"], Ticket()))) for model in (mllm, exact)]
        assert odds[0] == pytest.approx(odds[1], abs=0.7)
    for prompt in (["At 1 s: ", PHOTO, PHOTO, "<image>?"], prompts[0]):
        assert mllm._chat(prompt, "A").ids == exact._inputs([prompt], "A", Ticket())["input_ids"][0].tolist()


def test_a_batch_of_unlike_prompts_gives_what_each_gives_alone(mllm):
    prompts = [[PHOTO, "Describe the hat."], ["What is 2 + 2? Answer with the number."], ["Count to ten."]]

    together = mllm.generate(prompts, Writing(8), Ticket())

    assert together == [mllm.generate([prompt], Writing(8), Ticket())[0] for prompt in prompts]
    assert "hat" in together[0] and "4" in together[1]


def test_a_reply_is_the_same_with_other_work_at_each_of_its_pauses_and_from_a_remembered_picture(mllm):
    class Interrupted(Ticket):
        def checkpoint(self):
            mllm.choose(["Is it?"], ["Yes", "No"], Ticket())

    prompts = [[PHOTO, "Describe the flag."]]
    mllm._prefixes.clear()

    assert mllm.generate(prompts, Writing(2), Interrupted()) == mllm.generate(prompts, Writing(2), Ticket())


def test_a_cancel_stops_the_writing(mllm):
    class Impatient(Ticket):
        def checkpoint(self):
            if self.tokens > 15:
                self.cancelled.set()
            self.check()

    with pytest.raises(CancelledError):
        mllm.generate([["Tell a long story."]], Writing(500), ticket := Impatient())
    assert ticket.tokens == 16


def test_a_prompt_past_the_context_is_refused(mllm):
    with pytest.raises(ModelError, match="reads 8192"):
        mllm.generate([["word " * 9000]], Writing(1), Ticket())
