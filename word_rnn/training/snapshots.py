"""What goes into a checkpoint, and how a run comes back from one."""

import json
import math
from dataclasses import asdict
from typing import Any

from word_rnn.loop.run import Extension, Run
from word_rnn.messages import WordRnnError, note, warn
from word_rnn.model import Arrays
from word_rnn.store.record import Checkpoint, Record
from word_rnn.training.plan import Plan
from word_rnn.training.starts.resumed import ResumedRun

# Until a run has a best checkpoint, what it would fall back on is stored with the training state.
_FALLBACK_WEIGHTS = "fallback/weights/"
_FALLBACK_STATE = "fallback/state/"


def snapshot(plan: Plan, run_name: str, device: str, run: Run) -> Checkpoint:
    weights, training_state = _arrays(run)
    if not plan.is_sane(weights):
        raise WordRnnError(f"The weights have diverged at step {run.progress.step}. Use a lower --learning_rate.")
    figures = _figures(run, has_mixture=bool(plan.blank.mixture))
    record = Record(
        run=run_name,
        settings=asdict(plan.settings),
        progress=asdict(run.progress),
        valid_cost=figures.get("valid_cost"),
        figures=figures,
        given=plan.given,
        known_words=plan.start.known_words,
        corpus=plan.splits.fingerprint,
        device=device,
        words_per_second=run.updater.words_per_second,
        extensions=_states_of(run.extensions),
    )
    return Checkpoint(plan.model(weights), record, training_state)


def restore(resumed: ResumedRun, run: Run) -> None:
    """The reverse of `snapshot`."""
    checkpoint = resumed.checkpoint
    state = checkpoint.training_state
    if not state:
        note(f"{resumed.path} has no whole training state, so the optimiser starts afresh.")
    run.updater.restore(checkpoint.model.weights, state)

    recorded_step = run.best.step
    if best := resumed.best:
        run.best.take_up(best.step, best.record.valid_cost, best.model.weights, best.training_state)
    else:
        run.best.take_up(None, None, _under(_FALLBACK_WEIGHTS, state), _under(_FALLBACK_STATE, state))
    if run.best.step != recorded_step:
        instead = f"step {best.step:,}" if best else "the next that is validated"
        warn(f"The best checkpoint, of step {recorded_step}, is lost or damaged. The best is now {instead}.")

    for key, extension in _by_key(run.extensions).items():
        if key in checkpoint.record.extensions:
            extension.restore(checkpoint.record.extensions[key])


def _arrays(run: Run) -> tuple[Arrays, Arrays]:
    """The weights and the training state."""
    best = run.best
    if best.is_the_present_model:
        return best.weights, best.training_state
    state = run.updater.training_state()
    may_go_on = run.progress.stop_reason is None or run.is_cut_short
    if best.step is None and may_go_on:
        state |= {_FALLBACK_WEIGHTS + name: array for name, array in best.weights.items()}
        state |= {_FALLBACK_STATE + name: array for name, array in best.training_state.items()}
    return run.updater.weights(), state


def _figures(run: Run, has_mixture: bool) -> dict[str, float]:
    if "rolled_back" in run.values and not run.best.is_the_present_model:  # then they are of other weights
        return {}
    measured = {name: value for name, value in run.values.items() if name.startswith(("valid_", "test_"))}
    figures = {name: value for name, value in measured.items() if math.isfinite(value)}
    for name in figures.keys() & {"valid_perplexity", "test_perplexity"}:
        figures[f"network_{name}"] = figures[name]
        if has_mixture:  # whose own perplexity is not known until it is fitted
            del figures[name]
    return figures


def _states_of(extensions: list[Extension]) -> dict[str, dict[str, Any]]:
    states = {}
    for key, extension in _by_key(extensions).items():
        try:
            if state := extension.state():
                states[key] = json.loads(json.dumps(state))
        except Exception as error:  # a user's extension must not cost the run its checkpoint
            warn(f"The state of {extension.name} is not saved: {error}.")
    return states


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def _by_key(extensions: list[Extension]) -> dict[str, Extension]:
    """By name, with a mark added where several share one."""
    keyed: dict[str, Extension] = {}
    for extension in extensions:
        key = extension.name
        while key in keyed:
            key += "'"
        keyed[key] = extension
    return keyed
