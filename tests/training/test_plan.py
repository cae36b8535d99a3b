"""What is settled before TensorFlow loads."""

import numpy as np
import pytest

from tests.helpers import SHARED, needs_shared, plan_of, play, write
from word_rnn.messages import WordRnnError
from word_rnn.training.recipe import HELPERS_EFFORT, closing_effort


def plan(data_dir=None, **given):
    return plan_of(**given | ({"data_dir": str(data_dir)} if data_dir else {}))


def test_the_classic_preset_is_the_original(tmp_path):
    made = plan(write(tmp_path / "input.txt", play()), preset="classic")
    settings, weights = made.settings, made.starting_weights()
    assert made.blank.vocabulary.words == sorted(set(play().split())) and made.valid is None
    assert (settings.num_epochs, settings.learning_rate, settings.decay_rate, settings.grad_clip) == (
        50,
        0.002,
        0.97,
        5,
    )
    words = made.architecture.vocab_size
    fans = {
        "embedding": words + 256,
        "output_embedding": words + 256,
        "output_bias": 2 * words,
        "layer1/recurrent_kernel": 512 + 1024,
    }
    for name, fan in fans.items():
        assert np.abs(weights[name]).max() == pytest.approx(np.sqrt(6 / fan), rel=0.1)
    assert weights["layer0/bias"].reshape(4, -1).mean(1).tolist() == [0, 1, 0, 0]


def test_a_flag_beats_the_preset_and_selects_its_schedule(corpus):
    assert plan(corpus, preset="classic", batch_size=7).settings.batch_size == 7
    assert plan(corpus, preset="classic", max_steps=10**6).settings.num_epochs is None
    schedules = [plan(corpus, **given).settings.schedule for given in ({}, {"decay_rate": 0.9}, {"patience": 2})]
    assert schedules == ["linear", "exponential", "constant"]


def test_defaults_follow_the_size_of_the_corpus(tmp_path):
    small, large = (plan(write(tmp_path / f"{copies}.txt", play() * copies)) for copies in (5, 500))
    assert small.settings.num_epochs > large.settings.num_epochs
    assert small.settings.weight_decay > large.settings.weight_decay
    rates = [small.settings.dropout_rate(room, epochs) for room, epochs in [(9, 3), (9, 1), (2, 1), (9, 0)]]
    assert rates[0] > rates[1] > rates[2] > rates[3] == 0


def test_a_huge_vocabulary_is_capped_and_sampled(tmp_path, corpus):
    made = plan(write(tmp_path / "a.txt", " ".join(f"w{n}" for n in range(200_000))))
    assert made.architecture.vocab_size == 50_000 and made.train.unknown_rate > 0.7
    small = plan(corpus)
    assert made.settings.sample_size(made.architecture) and not small.settings.sample_size(small.architecture)
    efforts = [closing_effort(each.settings, each.architecture) - HELPERS_EFFORT for each in (made, small)]
    assert efforts[0] > 5 and efforts[1] == 1


def test_the_originals_default_folder_is_used_if_it_is_there(tmp_path):
    write(tmp_path / "data/tinyshakespeare/input.txt", "to be or not")
    assert "or" in plan().blank.vocabulary.ids


@pytest.mark.parametrize("given", [{"rnn_size": 99}, {"model": "gru"}, {"tokenizer": "chars"}, {"min_count": 3}])
def test_a_flag_that_contradicts_the_checkpoint_is_named(trained, corpus, given):
    with pytest.raises(WordRnnError, match=f"--{next(iter(given))} .* contradicts"):
        plan(corpus, init_from=str(trained.save), **given)


def test_resuming_on_other_text_is_refused(trained, tmp_path):
    with pytest.raises(WordRnnError, match="use --init_from"):
        plan(write(tmp_path / "a.txt", play(seed=9)), save_dir=str(trained.save), resume=True)


@needs_shared
def test_real_corpora_have_their_known_sizes():
    ptb = plan(SHARED / "data/ptb", tokenizer="whitespace")
    assert [len(part) for part in (ptb.train, ptb.valid, ptb.test, ptb.blank.vocabulary)] == [
        929_589,
        73_760,
        82_430,
        10_000,
    ]
    assert len(plan(SHARED / "data/tinyshakespeare", preset="classic").blank.vocabulary) == 25_670
