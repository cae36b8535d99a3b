"""Lets `pickle` store a `State`. It names its model instead of holding it, which keeps it small."""

import copyreg
from pathlib import Path
from typing import Any
from weakref import WeakSet

from word_rnn.messages import WordRnnError
from word_rnn.predictors.mixture import Mixture
from word_rnn.predictors.predictor import PredictorState
from word_rnn.predictors.states import State
from word_rnn.predictors.strangers import Strangers
from word_rnn.store.loading import load_checkpoint

_loaded: WeakSet[Mixture] = WeakSet()


def loaded(predictor: Mixture) -> Mixture:
    """While it is in use, unpickled states share it."""
    _loaded.add(predictor)
    return predictor


def _parts_of(state: State) -> tuple[Any, ...]:
    predictor = state.predictor
    return restore, (predictor.model.fingerprint, predictor.mix, predictor.path, state.arrays, state.strangers)


def restore(fingerprint: str, mix: str, path: Path | None, arrays: PredictorState, strangers: Strangers) -> State:
    for predictor in list(_loaded):
        if predictor.mix == mix and predictor.model.fingerprint == fingerprint:
            return State(predictor, arrays, strangers=strangers)
    model = load_checkpoint(path, needs_facts=mix != "network")[0].model if path and path.exists() else None
    if model is None or model.fingerprint != fingerprint:
        raise WordRnnError(f"This state's model is no longer in {path}. Load that model first, from where it is now.")
    return State(loaded(Mixture(model, mix, path)), arrays, strangers=strangers)


copyreg.pickle(State, _parts_of)
