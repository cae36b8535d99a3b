"""The end of a run: what can be learnt only once the best weights are known."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from word_rnn.data.corpus import TokenStream
from word_rnn.messages import note, warn
from word_rnn.predictors.fitting import Verdicts, fit_mixture
from word_rnn.store.checkpoint import Checkpoint, amend_checkpoint
from word_rnn.tokens.vocabulary import NO_ID
from word_rnn.training.plan import Plan
from word_rnn.training.sampling_defaults import opening_state

if TYPE_CHECKING:
    from word_rnn.nn.step import TensorFlowUpdater


@dataclass
class JudgedText:
    """A text that the network is measured on. Its last verdicts are kept, so one pass can serve the mixture too."""

    name: str
    stream: TokenStream
    updater: "TensorFlowUpdater"
    last_cost: float | None = None
    last_verdicts: Verdicts | None = None  # unless the text has several parts

    def measure(self) -> tuple[float, float]:
        """The mean cost and the accuracy. Workers take the mean of theirs, so that all decide alike."""
        sums = np.zeros(3)
        for verdicts in self.updater.judge(self.stream):
            is_hit = verdicts.logprobs >= verdicts.top_logprobs
            has_id = verdicts.ids != NO_ID
            sums += [-verdicts.logprobs[has_id].sum(), is_hit[has_id].sum(), has_id.sum()]
            self.last_verdicts = verdicts if len(verdicts.ids) == len(self.stream) else None
        cost, hits, tokens = self.updater.replicas.total(sums.tolist())
        self.last_cost = cost / (tokens or np.nan)
        return self.last_cost, hits / (tokens or np.nan)

    def verdicts_of(self, checkpoint: Checkpoint) -> Iterable[Verdicts]:
        if self.last_verdicts and self.last_cost == checkpoint.record.figures.get(f"{self.name}_cost"):
            return [self.last_verdicts]
        return self.updater.judge(self.stream, checkpoint.model.weights)


def finished(checkpoint: Checkpoint, path: Path, plan: Plan, texts: dict[str, JudgedText]) -> Checkpoint:
    """The checkpoint with its mixture fitted and measured, as it is now stored too."""
    model = checkpoint.model
    if checkpoint.record.is_fitted or not (model.facts or checkpoint.record.known_words):
        return checkpoint
    if model.mixture and not plan.settings.quiet:
        note("The network is saved. Fitting the mixture: how far to trust the network against its helpers...")
    valid, test = (texts[name].verdicts_of(checkpoint) if name in texts else [] for name in ("valid", "test"))
    model, figures = fit_mixture(model, valid, test)
    model = replace(model, sampling=replace(model.sampling, opening=opening_state(plan.corpus.train, model)))
    fitted = Checkpoint(model, replace(checkpoint.record, is_fitted=True, figures=checkpoint.record.figures | figures))
    try:
        amend_checkpoint(fitted, path)
    except OSError as error:
        warn(f"Cannot store the fitted mixture in {path}: {error.strerror}. The model works; --resume fits it again.")
        return checkpoint
    return fitted
