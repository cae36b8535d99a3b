import numpy as np
import pytest

from tests.helpers import random_model
from word_rnn.predictors.network import NetworkPredictor
from word_rnn.predictors.predictor import Rows
from word_rnn.text.vocabulary import Vocabulary
from word_rnn.training.initial_weights import with_new_words

WORDS = ["<unk>", "\n", *(f"w{number}" for number in range(2, 40))]


class Stream:
    def __init__(self, ids):
        self.ids = np.asarray(ids, np.int32)
        self.vocabulary = Vocabulary(WORDS)
        self.counts = np.bincount(ids, minlength=len(WORDS))

    def __len__(self):
        return len(self.ids)

    def __getitem__(self, places):
        return self.ids[places]


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("new_share", [0.05, 0.9])
def test_a_new_word_starts_at_its_frequency(tied, new_share):
    model = random_model(WORDS[:30], tie_embeddings=tied)
    model.weights["output_bias"] += 7
    model.weights["output_bias"][0] = -20  # the unknown word was never a target
    chances = np.append(np.full(30, (1 - new_share) / 30), np.arange(1, 11) * new_share / 55)
    text = Stream(np.random.default_rng(0).choice(40, 5000, p=chances))
    grown = random_model(WORDS, tie_embeddings=tied).architecture
    predictor = NetworkPredictor(grown, with_new_words(model, text, seed=0), 1)
    contexts = Rows(text.ids.reshape(500, 10))
    state = predictor.advance(predictor.select(predictor.start(), np.zeros(500, int)), contexts)
    np.testing.assert_allclose(np.exp(predictor.logprobs(state)).mean(0)[30:], text.counts[30:] / 5000, rtol=0.3)
