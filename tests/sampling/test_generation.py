import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import word_rnn
from tests.helpers import WORDS, play, random_checkpoint, write
from word_rnn import LanguageModel, WordRnnError
from word_rnn.data import cache, tokenized
from word_rnn.predictors import batching
from word_rnn.predictors.mixture import Mixture
from word_rnn.sampling.copying import longest_copied_runs
from word_rnn.sampling.drawing import draw
from word_rnn.sources.looks import Looks
from word_rnn.sources.rules import AS_IT_STANDS
from word_rnn.tokens.tokenizers import TOKENIZERS

MODEL = LanguageModel(random_checkpoint(tokenizer="whitespace"))
split = TOKENIZERS["whitespace"].split


@pytest.mark.parametrize(
    ("temperature", "top_k", "top_p", "expected"),
    [
        (1, 0, 1, [0.2, 0.5, 0.3]),
        (0.5, 0, 1, [4 / 38, 25 / 38, 9 / 38]),
        (1, 2, 1, [0, 0.625, 0.375]),
        (1, 0, 0.7, [0, 0.625, 0.375]),
        (1, 0, 0.4, [0, 1, 0]),
        (1e-6, 0, 1, [0, 1, 0]),
        (1e-300, 0, 1, [0, 1, 0]),
        (1e300, 2, 1, [0, 0.5, 0.5]),
    ],
)
def test_draws_follow_the_distribution(temperature, top_k, top_p, expected):
    weights = np.zeros((8000, 300), np.float32)
    weights[:, [5, 128, 299]] = [0.2, 0.5, 0.3]
    shares = np.bincount(draw(weights, temperature, top_k, top_p, np.random.default_rng(0)), minlength=300) / 8000
    assert shares[[5, 128, 299]] == pytest.approx(expected, abs=0.02) and np.count_nonzero(shares) == np.count_nonzero(
        expected
    )


def test_exactly_n_tokens_after_the_prime_and_never_the_unknown_word():
    for sample in MODEL.samples("zzyzx  the", 40, count=20, seed=0):
        assert sample.text.startswith("zzyzx  the") and len(split(sample.text)) == 42 and "<unk>" not in sample.text
    assert MODEL.generate("the", 0) == "the"


@pytest.mark.parametrize("options", [{"seed": 0, "count": 5}, {"sample": 0}, {"pick": 2}])
def test_exactly_n_lines(options):
    assert all(s.text.count("\n") == 3 and s.text.endswith("\n") for s in MODEL.samples("to be", lines=3, **options))


def test_a_samples_logprob_is_its_score():
    for sample in MODEL.samples(lines=1, count=5, seed=3, temperature=2):
        assert sample.logprob == pytest.approx(MODEL.score(sample.text).logprob, abs=1e-3)


@pytest.mark.parametrize("prime", ["", "The king", "The king ", "The king,", "The\r\n"])
def test_streaming_gives_the_same_text_without_stray_spaces(prime):
    model = LanguageModel(random_checkpoint())
    text = model.generate(prime, 60, seed=1)
    assert "".join(model.stream(prime, 60, seed=1)) == text != model.generate(prime, 60, seed=2)
    assert "  " not in text and " \n" not in text[len(prime) :] and " ." not in text[len(prime) :]


def test_all_ways_to_be_greedy_agree():
    ways = [{"sample": 0}, {"temperature": 0}, {"temperature": 1e-6}, {"top_k": 1}, {"top_p": 1e-9}]
    assert {MODEL.generate("to", 20, **way) for way in ways} == {MODEL.generate("to", 21, pick=2, width=1)}


def test_sample_2_draws_only_after_a_line_end(trained):
    model = word_rnn.load(trained.save)
    assert {model.generate("ANNA:\nThe", lines=1, sample=2, seed=seed) for seed in range(9)} == {
        model.generate("ANNA:\nThe", lines=1, sample=0)
    }
    assert len({MODEL.generate("to\n", 1, sample=2, seed=seed) for seed in range(9)}) > 1


def test_a_wide_beam_finds_the_likeliest_continuation():
    pairs = [f"{a} {b}" for a in WORDS[1:] for b in WORDS[1:]]
    best = MODEL.predict("to", candidates=pairs)[0]
    assert MODEL.samples("to", 3, pick=2, width=200)[0].logprob == pytest.approx(math.log(best.probability), abs=1e-4)


@pytest.mark.parametrize("options", [{"pick": 2, "width": 8}, {"sample": 0}])
def test_repeats_can_be_blocked(options):
    (sample,) = MODEL.samples("to be", 200, no_repeat_ngram=3, **options)
    tokens = split(sample.text)
    assert len(set(zip(tokens, tokens[1:], tokens[2:], strict=False))) == len(tokens) - 2 and math.isfinite(
        sample.logprob
    )
    assert len(split(MODEL.generate("", 40, no_repeat_ngram=1, **options))) == 40


def test_a_wide_beam_and_a_long_prime_are_read_in_bounded_pieces(monkeypatch):
    prime = "to be " * 400
    expected = MODEL.samples(prime, 804, pick=2, count=50)
    monkeypatch.setattr(batching, "LOGITS_AT_ONCE", 7 * len(MODEL.vocabulary))
    advance = Mixture.advance
    shapes = []

    def watched(self, state, rows):
        shapes.append((len(rows.lengths), rows.lengths[0]))
        return advance(self, state, rows)

    monkeypatch.setattr(Mixture, "advance", watched)
    assert [sample.text for sample in MODEL.samples(prime, 804, pick=2, count=50)] == [s.text for s in expected]
    assert np.max(shapes, 0).tolist() == [7, batching.STREAM_TOKENS_AT_ONCE]


def test_top_k_draws_evenly_among_words_that_tie():
    drawn = draw(np.ones((3000, 6), np.float32), 1, 3, 1, np.random.default_rng(0))
    assert np.bincount(drawn) / 3000 == pytest.approx([1 / 3] * 3, abs=0.03)


def test_the_longest_copied_run(tmp_path, monkeypatch):
    monkeypatch.setattr(tokenized, "BLOCK_IDS", 3)
    text = cache.tokenize_files(
        {write(tmp_path / "a.txt", "a b c a b d e f"): tokenized.Part()},
        TOKENIZERS["whitespace"],
        None,
        AS_IT_STANDS,
        False,
        Looks(),
    )
    assert longest_copied_runs(text, [[*"xcabdx"], [*"abxde"], [*"xy"], [], [*"aaa"]]) == [4, 2, 0, 0, 1]


def test_samples_that_copy_too_much_are_rejected(trained, tmp_path):
    model, corpus = word_rnn.load(trained.save), write(tmp_path / "play.txt", play())
    runs = sorted(sample.copied for sample in model.samples(n=30, count=20, seed=0, corpus=corpus))
    kept = model.samples(n=30, count=20, seed=0, corpus=corpus, max_copied=runs[8])
    assert len(kept) == 20 and max(sample.copied for sample in kept) <= runs[8] < runs[-1]
    with pytest.raises(WordRnnError, match="--max_copied 1"):
        model.samples(n=30, corpus=corpus, max_copied=1)


def test_threads_can_share_a_model_and_a_state(trained):
    model = word_rnn.load(trained.save)  # with counts and the recent text, whose states grow as they read
    start = model.start("ANNA:\nThe king")

    def work(seed):
        text = model.generate(n=30, seed=seed)
        return model.score(text.splitlines(), per_word=True), start.after(seed % 10).logprobs().tolist()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(32))) == list(map(work, range(32)))
