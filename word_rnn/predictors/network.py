"""The trained network as a predictor: the forward pass of `nn/model.py`, in NumPy."""

import math

import numpy as np

from word_rnn.model import NORMALIZE_EPSILON, NORMALIZED_RMS, Model, layer_names
from word_rnn.predictors.predictor import PredictorState, Rows
from word_rnn.tokens.vocabulary import NO_ID

LOGITS_IN_A_BLOCK = 4_000_000
FEW_ROWS = 6
WEIGHTS_IN_A_BLOCK = 131_072  # they stay in a core's cache from row to row, and OpenBLAS takes one thread for them


class NetworkPredictor:
    """Its state has the `layers` [row, layer, part, unit], and the `features` [row, width] that the softmax reads."""

    def __init__(self, model: Model) -> None:
        self._architecture = architecture = model.architecture
        self._weights = model.weights
        self._line_end_id = model.vocabulary.line_end_id
        self._output_kernel = model.weights[architecture.output_table].T
        self._ones = np.ones(architecture.vocab_size, np.float32)  # a product sums rows fastest
        self._step = {"lstm": _lstm_step, "gru": _gru_step, "rnn": _rnn_step}[architecture.model]

    def start(self, layers: np.ndarray | None = None) -> PredictorState:
        if layers is None:
            layers = np.zeros(self._architecture.state_shape(1), np.float32)
        features = np.zeros((1, self._architecture.feature_size), np.float32)
        before = {"layers": layers.transpose(2, 0, 1, 3), "features": features}
        if self._line_end_id == NO_ID:  # the original's models know no line start
            return before
        return self.advance(before, Rows([np.array([self._line_end_id])]))

    def mean_layers(self, state: PredictorState) -> np.ndarray:
        """Over the state's rows, as `start` takes them: [layer, part, 1, unit]."""
        return state["layers"].mean(0, np.float64)[:, :, None]

    def advance(self, state: PredictorState, rows: Rows) -> PredictorState:
        return self.read(state, rows)[1]

    def logprobs(self, state: PredictorState) -> np.ndarray:
        logits = self._logits(state["features"])
        logits -= np.log(np.exp(logits).sum(1, keepdims=True))
        return logits

    def unnormalized(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[tokens, vocabulary]: the probabilities over that of the likeliest word; and each row's sum."""
        logits = self._logits(features)
        weights = np.exp(logits, out=logits)
        return weights, weights.sum(1)

    def judge(self, features: np.ndarray, ids: np.ndarray, with_entropy: bool = False) -> np.ndarray:
        """[3, tokens]: the log probability of each id, that of the likeliest word there, and the entropy in bits."""
        figures = np.zeros((3, len(ids)))
        block = max(16, LOGITS_IN_A_BLOCK // self._architecture.vocab_size)
        for start in range(0, len(ids), block):
            part = slice(start, start + block)
            logits = self._logits(features[part])
            chosen = logits[np.arange(len(logits)), np.maximum(ids[part], 0)]
            has_no_id = ids[part] == NO_ID  # such a word counts as the least likely one
            chosen[has_no_id] = logits[has_no_id].min(1)
            weights = np.exp(logits, out=None if with_entropy else logits)
            total = (weights @ self._ones).astype(np.float64)
            figures[0, part] = chosen - np.log(total)
            figures[1, part] = -np.log(total)
            if with_entropy:
                figures[2, part] = (np.log(total) - np.einsum("ij,ij->i", weights, logits) / total) / math.log(2)
        return figures

    def read(self, state: PredictorState, rows: Rows) -> tuple[np.ndarray, PredictorState]:
        """The features [tokens, width] before each token, and the state after them all."""
        # The layers take the tokens step by step. Rows drop out as they end, so no work goes into padding.
        steps = np.arange(rows.lengths[0])[:, None]
        going_on = steps < rows.lengths  # [time, rows]
        by_step = (rows.firsts + steps)[going_on]
        layers = state["layers"].transpose(1, 2, 0, 3).copy()  # [layer, part, row, unit]
        outputs = self._features(rows.ids[by_step], layers, going_on.sum(1).tolist())
        after = np.empty_like(outputs)
        after[by_step] = outputs
        next_state = {"layers": layers.transpose(2, 0, 1, 3), "features": after[rows.lasts]}
        return rows.before_each(after, state["features"]), next_state

    def _features(self, ids: np.ndarray, layers: np.ndarray, rows_at_step: list[int]) -> np.ndarray:
        """ids [tokens] -> [tokens, width]. It advances `layers` in place."""
        architecture = self._architecture
        weights = self._weights
        flow = np.where((ids == NO_ID)[:, None], np.float32(0), weights["embedding"][np.maximum(ids, 0)])
        if architecture.normalize:
            flow = _normalize(flow)
        for layer, layer_state in enumerate(layers):
            input_kernel, recurrent_kernel, bias = (weights[name] for name in layer_names(layer))
            projected = _product(flow, input_kernel)
            projected += bias
            outputs = np.empty((len(ids), architecture.rnn_size), np.float32)
            start = 0
            for rows in rows_at_step:
                self._step(projected[start : start + rows], layer_state[:, :rows], recurrent_kernel)
                outputs[start : start + rows] = layer_state[0, :rows]
                start += rows
            flow = flow + outputs if architecture.residual and layer else outputs
        if "projection" in weights:
            flow = flow @ weights["projection"]
        return _normalize(flow) * weights["output_gain"] if architecture.normalize else flow

    def _logits(self, features: np.ndarray) -> np.ndarray:
        """[tokens, vocabulary], shifted so that each row's largest is 0 and no exponential overflows."""
        logits = _product(features, self._output_kernel)
        logits += self._weights["output_bias"]
        logits -= logits.max(1, keepdims=True)
        return logits


def _product(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """rows @ matrix. With few rows, threads gain little, and while a run trains they wait ten times as long."""
    if len(rows) > FEW_ROWS:
        return rows @ matrix
    result = np.empty((len(rows), matrix.shape[1]), np.float32)
    width = max(1, WEIGHTS_IN_A_BLOCK // len(matrix))
    for start in range(0, matrix.shape[1], width):
        columns = slice(start, start + width)
        np.matmul(rows[:, None], matrix[:, columns], out=result[:, None, columns])
    return result


def _normalize(flow: np.ndarray) -> np.ndarray:
    return flow * (NORMALIZED_RMS / np.sqrt(np.mean(flow * flow, -1, keepdims=True) + NORMALIZE_EPSILON))


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 * np.tanh(0.5 * x) + 0.5  # this form cannot overflow


# Each step changes its state [part, rows, units] in place. `nn/model.py` has the equations.


def _lstm_step(projected: np.ndarray, state: np.ndarray, kernel: np.ndarray) -> None:
    h, c = state
    i, f, g, o = (projected + _product(h, kernel)).reshape(len(h), 4, -1).swapaxes(0, 1)
    c[:] = _sigmoid(f) * c + _sigmoid(i) * np.tanh(g)
    h[:] = _sigmoid(o) * np.tanh(c)


def _gru_step(projected: np.ndarray, state: np.ndarray, kernel: np.ndarray) -> None:
    h = state[0]
    units = len(kernel)
    gates = _sigmoid(projected[:, : 2 * units] + _product(h, kernel[:, : 2 * units]))
    r, u = gates[:, :units], gates[:, units:]
    h[:] = u * h + (1 - u) * np.tanh(projected[:, 2 * units :] + _product(r * h, kernel[:, 2 * units :]))


def _rnn_step(projected: np.ndarray, state: np.ndarray, kernel: np.ndarray) -> None:
    state[0] = np.tanh(projected + _product(state[0], kernel))
