"""A cost is the mean negative log probability of a token, in nats."""

import math


def perplexity(cost: float) -> float:
    return math.exp(min(cost, 700))  # more would overflow


def highest_sane_cost(vocab_size: int) -> float:
    """Far worse than guessing: only a model that has diverged gets here."""
    return 2 * math.log(vocab_size) + 5
