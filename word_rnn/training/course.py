"""Lists the extensions that measure a run and decide its course, as its flags ask."""

import math

from word_rnn.costs import highest_sane_cost
from word_rnn.loop import deciding
from word_rnn.loop.deadline import LeaveTimeToFinish
from word_rnn.loop.divergence import GuardAgainstDivergence, KeepFallback
from word_rnn.loop.measuring import Validate
from word_rnn.loop.run import Extension
from word_rnn.loop.triggers import Trigger, every
from word_rnn.loop.updater import Updater
from word_rnn.training import recipe
from word_rnn.training.finishing import JudgedText
from word_rnn.training.plan import Plan

MAX_STEPS_WITHOUT_VALIDATION = 5000
TOKENS_BEFORE_TRAINING = 250  # of each text, for the figures at step 0


def measuring_and_deciding(plan: Plan, updater: Updater, texts: dict[str, JudgedText]) -> list[Extension]:
    """Every worker runs them, and all come to the same decisions."""
    settings = plan.settings
    measures = {name: text.measure for name, text in texts.items()}
    sane_cost = highest_sane_cost(plan.architecture.vocab_size)

    def glance(text: str) -> dict[str, float]:
        return plan.glance(updater.weights(), getattr(plan, text), TOKENS_BEFORE_TRAINING)

    extensions: list[Extension] = []
    add = extensions.append
    add(Validate(validation_trigger(plan), measures, glance, sane_cost, starts_trained=plan.train.known_words > 0))
    add(KeepFallback(every(None) if plan.valid else validation_trigger(plan), plan.is_sane))
    add(GuardAgainstDivergence(settings.on_divergence, sane_cost))
    if settings.max_minutes:
        closing_tokens = recipe.closing_effort(settings, plan.architecture) * sum(len(t.stream) for t in texts.values())
        add(LeaveTimeToFinish(60 * settings.max_minutes, closing_tokens, plan.progress.elapsed_time))
    if settings.patience:
        add(deciding.DivideOnPlateau(settings.patience, settings.cost_threshold, settings.divide_lr, settings.rollback))
    if settings.inverse_time_steps:
        add(deciding.MarkFirstFailure(settings.cost_threshold))
    if settings.halving:
        add(deciding.HalveUntilNoGain(settings.cost_threshold))
    if settings.min_learning_rate:
        add(deciding.StopAtMinimumRate(settings.min_learning_rate, settings.warmup_steps or 0))
    if settings.target_cost:
        add(deciding.StopAtTargetCost(settings.target_cost, "valid_cost" if plan.valid else "cost"))
    if settings.early_stopping:
        add(deciding.StopEarly(settings.early_stopping))
    return extensions


def validation_trigger(plan: Plan) -> Trigger:
    if plan.settings.valid_every:
        return every(plan.settings.valid_every)
    return every(1 / math.ceil(plan.batches.per_epoch / MAX_STEPS_WITHOUT_VALIDATION), "epochs")
