"""The forward pass in NumPy. It keeps no state, so threads can share it. `architecture.py` has the layout."""

from collections.abc import Sequence

import numpy as np

from word_rnn.architecture import NORMALIZE_EPSILON, NORMALIZED_RMS, Architecture, Arrays, layer_names
from word_rnn.text.vocabulary import NO_ID


class Network:
    def __init__(self, architecture: Architecture, weights: Arrays) -> None:
        self.architecture, self._weights = architecture, weights
        # With a column for each word, products with few rows are nearly twice as fast.
        self._output_kernel = np.ascontiguousarray(weights[architecture.output_table].T)
        self._step = {"lstm": _lstm_step, "gru": _gru_step, "rnn": _rnn_step}[architecture.model]

    def zero_state(self, rows: int) -> np.ndarray:
        return np.zeros(self.architecture.state_shape(rows), np.float32)

    def advance(self, ids: np.ndarray, state: np.ndarray, rows_at: Sequence[int] = ()) -> tuple[np.ndarray, np.ndarray]:
        """Reads ids [time x rows]; returns the features after each one, and the next state.

        Rows may end early, if the longest come first: `rows_at` then gives the number that go on at each step.
        """
        architecture, weights, state = self.architecture, self._weights, state.copy()
        rows_at = rows_at or [state.shape[2]] * (len(ids) // state.shape[2])
        flow = np.where((ids == NO_ID)[:, None], np.float32(0), weights["embedding"][ids])
        flow = _normalize(flow) if architecture.normalize else flow
        for layer, layer_state in enumerate(state):
            input_kernel, recurrent_kernel, bias = (weights[name] for name in layer_names(layer))
            projected = flow @ input_kernel
            projected += bias
            outputs, start = np.empty((len(ids), architecture.rnn_size), np.float32), 0
            for rows in rows_at:
                self._step(projected[start : start + rows], layer_state[:, :rows], recurrent_kernel)
                outputs[start : start + rows] = layer_state[0, :rows]
                start += rows
            flow = flow + outputs if architecture.residual and layer else outputs
        if "projection" in weights:
            flow = flow @ weights["projection"]
        return _normalize(flow) * weights["output_gain"] if architecture.normalize else flow, state

    def logits(self, features: np.ndarray) -> np.ndarray:
        logits = features @ self._output_kernel
        logits += self._weights["output_bias"]
        return logits


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(-1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(-1, keepdims=True))
    return shifted


def _normalize(flow: np.ndarray) -> np.ndarray:
    return flow * (NORMALIZED_RMS / np.sqrt(np.mean(flow * flow, -1, keepdims=True) + NORMALIZE_EPSILON))


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 * np.tanh(0.5 * x) + 0.5  # this form cannot overflow


# Each step changes its state [part, rows, units] in place. `nn/cells.py` has the equations.


def _lstm_step(projected: np.ndarray, state: np.ndarray, kernel: np.ndarray) -> None:
    h, c = state
    i, f, g, o = (projected + h @ kernel).reshape(len(h), 4, -1).swapaxes(0, 1)
    c[:] = _sigmoid(f) * c + _sigmoid(i) * np.tanh(g)
    h[:] = _sigmoid(o) * np.tanh(c)


def _gru_step(projected: np.ndarray, state: np.ndarray, kernel: np.ndarray) -> None:
    h, units = state[0], len(kernel)
    gates = _sigmoid(projected[:, : 2 * units] + h @ kernel[:, : 2 * units])
    r, u = gates[:, :units], gates[:, units:]
    h[:] = u * h + (1 - u) * np.tanh(projected[:, 2 * units :] + (r * h) @ kernel[:, 2 * units :])


def _rnn_step(projected: np.ndarray, state: np.ndarray, kernel: np.ndarray) -> None:
    state[0] = np.tanh(projected + state[0] @ kernel)
