"""The trained network as a predictor: it runs the equations of `network.py` on NumPy."""

import math
from functools import partial

import numpy as np

from word_rnn.model import Model
from word_rnn.network import LABEL_GAIN, Cell, Network, logits, project
from word_rnn.predictors.numpy_ops import NUMPY
from word_rnn.predictors.predictor import PredictorState, Rows
from word_rnn.tokens.vocabulary import NO_ID

LOGITS_IN_A_BLOCK = 4_000_000


class NetworkPredictor:
    """Its state has the `layers` [row, layer, part, unit], the `features` [row, width] and the `label` [row]."""

    def __init__(self, model: Model) -> None:
        self._architecture = architecture = model.architecture
        self._weights = model.weights
        self._line_end_id = model.vocabulary.line_end_id
        self._ones = np.ones(architecture.vocab_size, np.float32)  # a product sums rows fastest

    def start(self, layers: np.ndarray | None = None, label: int = NO_ID) -> PredictorState:
        if layers is None:
            layers = np.zeros(self._architecture.state_shape(1), np.float32)
        features = np.zeros((1, self._architecture.feature_size), np.float32)
        before = {"layers": layers.transpose(2, 0, 1, 3), "features": features, "label": np.array([label])}
        if self._line_end_id == NO_ID:  # the original's models know no line start
            return before
        return self.advance(before, Rows([np.array([self._line_end_id])]))

    def mean_layers(self, state: PredictorState) -> np.ndarray:
        """Over the state's rows, as `start` takes them: [layer, part, 1, unit]."""
        return state["layers"].mean(0, np.float64)[:, :, None]

    def hidden(self, state: PredictorState) -> np.ndarray:
        """[row, layer, unit]: what each layer gave last."""
        return state["layers"][:, :, 0].copy()

    def liking(self, label: int) -> np.ndarray:
        """[vocabulary]: the factor by which a label's output vector raises the odds of each word, anywhere."""
        vector = LABEL_GAIN * self._weights["label_output"][label]
        return np.exp(self._weights[self._architecture.output_table] @ vector)

    def advance(self, state: PredictorState, rows: Rows) -> PredictorState:
        return self.read(state, rows)[1]

    def logprobs(self, state: PredictorState) -> np.ndarray:
        scores = self._logits(state["features"])
        scores -= np.log(np.exp(scores).sum(1, keepdims=True))
        return scores

    def unnormalized(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[tokens, vocabulary]: the probabilities over that of the likeliest word; and each row's sum."""
        scores = self._logits(features)
        weights = np.exp(scores, out=scores)
        return weights, weights.sum(1)

    def judge(self, features: np.ndarray, ids: np.ndarray, with_entropy: bool = False) -> np.ndarray:
        """[3, tokens]: the log probability of each id, that of the likeliest word there, and the entropy in bits."""
        figures = np.zeros((3, len(ids)))
        block = max(16, LOGITS_IN_A_BLOCK // self._architecture.vocab_size)
        for start in range(0, len(ids), block):
            part = slice(start, start + block)
            scores = self._logits(features[part])
            chosen = scores[np.arange(len(scores)), np.maximum(ids[part], 0)]
            has_no_id = ids[part] == NO_ID  # such a word counts as the least likely one
            chosen[has_no_id] = scores[has_no_id].min(1)
            weights = np.exp(scores, out=None if with_entropy else scores)
            total = (weights @ self._ones).astype(np.float64)
            figures[0, part] = chosen - np.log(total)
            figures[1, part] = -np.log(total)
            if with_entropy:
                figures[2, part] = (np.log(total) - np.einsum("ij,ij->i", weights, scores) / total) / math.log(2)
        return figures

    def read(self, state: PredictorState, rows: Rows) -> tuple[np.ndarray, PredictorState]:
        """The features [tokens, width] before each token, and the state after them all."""
        # The layers take the tokens step by step. Rows drop out as they end, so no work goes into padding.
        steps = np.arange(rows.lengths[0])[:, None]
        going_on = steps < rows.lengths  # [time, rows]
        by_step = (rows.firsts + steps)[going_on]
        layers = state["layers"].transpose(1, 2, 0, 3)  # [layer, part, row, unit]
        network = Network(self._architecture, NUMPY, partial(run_layer, going_on.sum(1).tolist()))
        labels = state["label"].repeat(rows.lengths)[by_step] if self._architecture.labels else None
        outputs, last_layers = network.features(self._weights, rows.ids[by_step], layers, labels=labels)
        after = np.empty_like(outputs)
        after[by_step] = outputs
        next_state = {"layers": np.array(last_layers).transpose(2, 0, 1, 3), "features": after[rows.lasts]}
        return rows.before_each(after, state["features"]), next_state | {"label": state["label"]}

    def _logits(self, features: np.ndarray) -> np.ndarray:
        """[tokens, vocabulary], shifted so that each row's largest is 0 and no exponential overflows."""
        scores = logits(NUMPY, features, self._weights[self._architecture.output_table], self._weights["output_bias"])
        scores -= scores.max(1, keepdims=True)
        return scores


def run_layer(
    rows_at_step: list[int], cell: Cell, inputs: np.ndarray, state: np.ndarray, *weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The inputs [tokens, width] are those of the first step, then of the second, and so on. Each has so many rows."""
    input_kernel, kernel, bias = weights
    projected = project(NUMPY, inputs, input_kernel, bias)
    outputs = np.empty((len(inputs), state.shape[-1]), np.float32)
    state = state.copy()  # [part, rows, units]
    start = 0
    for rows in rows_at_step:
        tokens = slice(start, start + rows)
        state[:, :rows] = cell.step(NUMPY, projected[tokens], kernel, *state[:, :rows])
        outputs[tokens] = state[0, :rows]
        start += rows
    return outputs, state
