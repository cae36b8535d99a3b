"""A cost is the mean surprise at a token, in nats. These put it in other terms."""

import math


def perplexity(cost: float) -> float:
    return math.exp(min(cost, 700))  # more would overflow


def figures_of(cost: float, accuracy: float) -> dict[str, float]:
    return {"cost": cost, "perplexity": perplexity(cost), "entropy": cost / math.log(2), "accuracy": accuracy}


def highest_sane_cost(vocab_size: int) -> float:
    """Far worse than guessing: only a model that has diverged gets here."""
    return 2 * math.log(vocab_size) + 5
