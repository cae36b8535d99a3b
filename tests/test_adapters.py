"""The original's `utils` and `beam` modules."""

import math
import os

import numpy as np
import pytest

from beam import BeamSearch
from tests.helpers import write
from utils import TextLoader


def test_text_loader_makes_the_originals_batches(tmp_path):
    write(tmp_path / "input.txt", "i h g\nf e d c b\n\na z")
    loader = TextLoader(str(tmp_path), batch_size=2, seq_length=2)
    assert (loader.words, loader.vocab_size, loader.vocab["c"]) == ([*"abcdefghiz"], 10, 2)
    assert (loader.num_batches, loader.tensor.tolist()) == (2, [8, 7, 6, 5, 4, 3, 2, 1])
    assert [part.tolist() for part in loader.next_batch()] == [[[8, 7], [4, 3]], [[7, 6], [3, 2]]]
    assert [part.tolist() for part in loader.next_batch()] == [[[6, 5], [2, 1]], [[5, 4], [1, 8]]]
    loader.reset_batch_pointer()
    assert loader.pointer == 0 and os.listdir(tmp_path) == ["input.txt"]
    assert loader.build_vocab(["I", "love", "cat", "cat"]) == [{"I": 0, "cat": 1, "love": 2}, ["I", "cat", "love"]]


TABLE = np.array([[0.1, 0.5, 0.4, 0], [0.4, 0.25, 0.35, 0], [0.02, 0.02, 0.06, 0.9], [0.25] * 4])


def predict(sample, state):
    assert state == len(sample) - 1
    return TABLE[sample[-1]][None], state + 1


def test_beam_search_finds_what_greedy_search_misses():
    assert BeamSearch(predict, 0, [0]).search(None, None, 1, 3)[0] == [[0, 1, 0]]
    samples, costs = BeamSearch(predict, 0, [1, 0]).search(None, None, 2, 4)
    assert samples == [[1, 0, 2, 3], [1, 0, 1, 0]]
    assert costs == pytest.approx([-math.log(0.4 * 0.4 * 0.9), -math.log(0.4 * 0.5 * 0.4)])


def test_a_finished_sample_narrows_the_beam_and_the_unknown_word_is_left_out():
    assert BeamSearch(predict, 0, [0]).search(None, 2, 2, 4)[0] == [[0, 2], [0, 1, 0, 1]]
    assert BeamSearch(predict, 0, [0]).search(1, None, 1, 2)[0] == [[0, 2]]
    assert BeamSearch(predict, 0, [0]).search(1, None, 1, 2, use_unk=True)[0] == [[0, 1]]
    with pytest.raises(ValueError):
        BeamSearch(predict, 0, [])
