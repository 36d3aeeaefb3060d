import itertools

import pytest
import torch
from tiny_selector import WIDTH, tiny_config

from focusgraph_ros.core.errors import DeadlineError
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.selectors.learned import checkpoint, decoding
from focusgraph_ros.selectors.learned.decoding import Decoder
from focusgraph_ros.selectors.learned.network import PREAMBLE, clip_states
from focusgraph_ros.selectors.learned.reader import Reader
from focusgraph_ros.selectors.training.objective import read_branches

QUESTION = "Where is the mug?"


@pytest.fixture(scope="module", params=["paper", "small"])
def network(request, tmp_path_factory):
    network = checkpoint.untrained(tiny_config(tmp_path_factory.mktemp("tiny"), request.param), WIDTH)
    with torch.no_grad():  # so that the paper's ids are far from equally likely
        network.adapter.numbers.weight *= 4
    return network.eval().requires_grad_(False)


def vectors(count, seed=0):
    return torch.randn(count, WIDTH, generator=torch.Generator().manual_seed(seed))


def choose(decoder, captions, limit=8, beams=1, ticket=None):
    asked = vectors(1, 99) if decoder.network.pointer else None
    return decoder.choose(captions, QUESTION, asked, limit, beams, ticket or Ticket())


def next_log_probabilities(network, captions, written):
    """From one plain causal reading of everything, with no cache and no branches."""
    clips, preamble = network.clips(captions), network.words(PREAMBLE)
    asked = network.asked(vectors(1, 99)) if network.pointer else None
    history = clips.tokens.flatten(0, 1)
    states = network.read(torch.cat([preamble, history, network.prompt(QUESTION, asked), clips.ids[written]]))
    read = clip_states(states[len(preamble) :][: len(history)], clips)
    logits = network.id_logits(states[-1:], asked, clips, read)[0]
    logits[written or [-1]] = -torch.inf
    return logits.log_softmax(0)


@pytest.mark.parametrize("seed", range(4))
def test_greedy_decoding_takes_the_likeliest_id_at_each_step(network, seed):
    captions, written = vectors(30, seed), []
    while len(written) < 8 and (id_ := int(next_log_probabilities(network, captions, written).argmax())) < 30:
        written.append(id_)
    assert choose(Decoder(network), captions) == written


def test_enough_beams_find_the_likeliest_sequence_where_greed_does_not(network):
    def likelihood(captions, ids):
        targets = [*ids, -1][:3]
        return sum(next_log_probabilities(network, captions, ids[:n])[id_] for n, id_ in enumerate(targets))

    sequences = [list(ids) for length in (1, 2, 3) for ids in itertools.permutations(range(4), length)]
    greed_missed = 0
    for captions in (vectors(4, seed) for seed in range(6)):
        best = max(sequences, key=lambda ids: likelihood(captions, ids))
        assert choose(Decoder(network), captions, limit=3, beams=64) == best
        greed_missed += choose(Decoder(network), captions, limit=3) != best
    assert greed_missed or network.pointer  # an untrained pointer's choices are too clear for that


@pytest.mark.parametrize("beams", [1, 5])
@pytest.mark.parametrize("count", [1, 2, 7, 200])
def test_only_ids_that_exist_are_written_and_none_twice(network, count, beams):
    ids = choose(Decoder(network), vectors(count), beams=beams)
    assert 1 <= len(ids) == len(set(ids)) <= 8
    assert set(ids) <= set(range(count))


@pytest.mark.parametrize("beams", [1, 5])
def test_a_selector_that_would_stop_at_once_can_be_made_to_go_on(network, beams, monkeypatch):
    logits = network.id_logits
    monkeypatch.setattr(network, "id_logits", lambda *given: logits(*given) + 1000 * (torch.arange(7) == 6))
    asked = vectors(1, 99) if network.pointer else None
    chosen = [Decoder(network).choose(vectors(6), QUESTION, asked, 8, beams, Ticket(), n) for n in (1, 4, 8)]
    assert [len(set(ids)) for ids in chosen] == [1, 4, 6]


def test_a_kept_cache_gives_what_a_new_one_does_however_the_history_changes(network):
    history, decoder = vectors(150), Decoder(network)
    changed = [
        history[:140],
        history,
        history,
        history[:20],
        torch.cat([history[:9], history[12:]]),
        history[5:],
    ]
    for captions in changed:
        assert choose(decoder, captions, beams=5) == choose(Decoder(network), captions, beams=5)


def test_a_later_question_reads_only_itself_and_the_new_clips(network):
    history, decoder = vectors(451), Decoder(network)
    first, second, third = Ticket(), Ticket(), Ticket()
    choose(decoder, history[:450], limit=1, ticket=first)
    choose(decoder, history[:450], limit=1, ticket=second)
    choose(decoder, history, limit=1, ticket=third)
    tokens_per_clip = 3 if network.pointer else 4
    assert second.tokens == len(QUESTION) + 1
    assert first.tokens == len(PREAMBLE) + 450 * tokens_per_clip + second.tokens < 450 * 16
    assert third.tokens == second.tokens + tokens_per_clip


def test_what_was_read_before_a_deadline_serves_the_next_question(network, monkeypatch):
    history, ticket = vectors(300).numpy(), Ticket()
    reader, fresh = (Reader(network, lambda texts: vectors(1, 99).numpy()) for _ in range(2))

    def run_out():
        if ticket.tokens > 300:
            raise DeadlineError

    with monkeypatch.context() as patch, pytest.raises(DeadlineError):
        patch.setattr(decoding, "checkpoint", run_out)
        reader.choose(history, QUESTION, 8, 1, ticket)
    resumed, whole = Ticket(), Ticket()
    assert reader.choose(history, QUESTION, 8, 1, resumed) == fresh.choose(history, QUESTION, 8, 1, whole)
    assert ticket.tokens + resumed.tokens == whole.tokens


def test_a_history_past_the_context_is_shortlisted_aloud_and_keeps_its_oldest_match(network, caplog):
    history = vectors(2100)
    history[3] = vectors(1, 99)
    reader = Reader(network, lambda texts: vectors(1, 99).numpy())
    reader.config = network.config.model_copy(update={"max_clips": 8})
    with caplog.at_level("INFO"):
        chosen = reader.choose(history.numpy(), QUESTION, 8, 1, Ticket())
    assert len(set(chosen) - set(range(7))) <= 1 and set(chosen) & set(range(7))
    assert "8 of 2100 clips" in caplog.text


def test_questions_packed_behind_one_history_are_read_as_if_each_were_alone(network):
    history, branches = vectors(11), [vectors(3, 1), vectors(5, 2)]
    _, *packed = read_branches(network, history, branches)
    for branch, states in zip(branches, packed, strict=True):
        torch.testing.assert_close(states, network.read(torch.cat([history, branch]))[11:], atol=1e-4, rtol=0)


def test_a_special_token_in_a_question_stays_text(network):
    assert network.tokenizer.eos_token_id not in network.token_ids("a <|endoftext|> b").tolist()
