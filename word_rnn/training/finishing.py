"""The end of a run: what can be learnt only once the best weights are known."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from word_rnn.costs import figures_of
from word_rnn.data.corpus import TokenStream
from word_rnn.messages import WordRnnError, note, warn
from word_rnn.model import WORD_COUNTS, Model
from word_rnn.predictors.fitting import Verdicts, fit_mixture
from word_rnn.predictors.network_predictor import NetworkPredictor
from word_rnn.predictors.predictor import Rows, select
from word_rnn.store.loading import Found
from word_rnn.store.record import Checkpoint
from word_rnn.store.save_folder import SaveFolder
from word_rnn.tokens.vocabulary import NO_ID
from word_rnn.training.plan import Plan
from word_rnn.training.sampling_defaults import TOKENS_LOOKED_AT

OPENINGS = 32
LEAD_IN = 100  # tokens


@dataclass
class JudgedText:
    """A text that the network is measured on. Its last verdicts are kept, so one pass can serve the mixture too."""

    name: str
    stream: TokenStream
    judge: Callable[..., Iterable[Verdicts]]  # the updater's
    total: Callable[[list[float]], list[float]]  # over the workers
    last_cost: float | None = None
    last_verdicts: Verdicts | None = None  # unless the text has several parts

    def measure(self) -> dict[str, float]:
        """Workers take the mean of their figures, so that all decide alike."""
        sums = np.zeros(3)
        for verdicts in self.judge(self.stream):
            is_hit = verdicts.logprobs >= verdicts.top_logprobs
            has_id = verdicts.ids != NO_ID
            sums += [-verdicts.logprobs[has_id].sum(), is_hit[has_id].sum(), has_id.sum()]
            self.last_verdicts = verdicts if len(verdicts.ids) == len(self.stream) else None
        cost, hits, tokens = self.total(sums.tolist())
        self.last_cost = cost / (tokens or np.nan)
        return figures_of(self.last_cost, hits / (tokens or np.nan))

    def verdicts_of(self, checkpoint: Checkpoint) -> Iterable[Verdicts]:
        if self.last_verdicts and self.last_cost == checkpoint.record.figures.get(f"{self.name}_cost"):
            return [self.last_verdicts]
        return self.judge(self.stream, checkpoint.model.weights)


def finished(folder: SaveFolder, stored: Found, plan: Plan, texts: dict[str, JudgedText]) -> Found:
    """The checkpoint with its mixture fitted and measured, as it is now stored too."""
    checkpoint, path = stored
    model = checkpoint.model
    if checkpoint.record.is_fitted or not (WORD_COUNTS in model.facts or checkpoint.record.known_words):
        return stored
    if model.mixture and not plan.settings.quiet:
        note("The network is saved. Fitting the mixture: how far to trust it against counted and recent words...")
    valid, test = (texts[name].verdicts_of(checkpoint) if name in texts else [] for name in ("valid", "test"))
    model, figures = fit_mixture(model, valid, test)
    if model.sampling:
        model = replace(model, sampling=replace(model.sampling, opening=opening_state(plan.train, model)))
    fitted = Checkpoint(model, replace(checkpoint.record, is_fitted=True, figures=checkpoint.record.figures | figures))
    try:
        folder.amend(fitted, path)
    except WordRnnError as error:
        warn(f"The fitted mixture is not stored. {error} The model works; --resume fits it again.")
        return stored
    return fitted, path


def opening_state(train: TokenStream, model: Model) -> list[Any]:
    """The network's mean state just before a passage of this text begins.

    From a blank state, a network starts in the middle of a speech or a poem, and a fine-tuned one writes as its earlier
    text did. The mean keeps the manner of this text, and none of its particulars.
    """
    line_end = train.vocabulary.line_end_id
    ids = train.first(TOKENS_LOOKED_AT)
    line_ends = np.flatnonzero(ids == line_end)
    blank_lines = line_ends[1:][np.diff(line_ends) == 1]
    ends = blank_lines if len(blank_lines) else np.append(0, line_ends)
    chosen = ends[np.linspace(0, len(ends) - 1, OPENINGS, dtype=int)]
    return mean_state_after([train[np.arange(end - LEAD_IN, end) % len(train)] for end in chosen], model)


def mean_state_after(lead_ins: list[np.ndarray], model: Model) -> list[Any]:
    """The lead-ins are ids, and are equally long."""
    network = NetworkPredictor(model)
    state = network.advance(select(network.start(), [0] * len(lead_ins)), Rows(lead_ins))
    return network.mean_layers(state).round(4).tolist()
