"""The filters that keep a sample from saying the same thing for ever."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from word_rnn.sampling import filters

LINE_END, THE, KING, OSTLER = range(4)


def change_after(apply, recent):
    logprobs = np.zeros(4, np.float32)
    apply(logprobs, SimpleNamespace(recent=recent))
    return logprobs.tolist()


@pytest.mark.parametrize(("uses", "sign"), [(0, 1), (1, 0), (2, -1), (5, -4)])
def test_a_rare_word_is_favoured_once_and_then_held_back(uses, sign):
    bonus = 2.5
    apply = partial(filters.favour_rare_words, np.array([0, 0, 0, bonus], np.float32))
    assert change_after(apply, [THE, KING, OSTLER] * uses) == pytest.approx([0, 0, 0, sign * bonus], abs=1e-5)


def test_a_word_may_come_twice_in_a_row_but_hardly_three_times():
    apply = partial(filters.no_loops, [LINE_END])
    assert change_after(apply, [THE, KING]) == [0, 0, 0, 0]
    assert change_after(apply, [THE, KING, KING]) == [0, 0, -filters.STUTTER_COST, 0]
    assert change_after(apply, [KING, LINE_END, LINE_END]) == [0, 0, 0, 0]


def test_an_echo_costs_more_the_longer_it_is():
    apply = partial(filters.no_loops, [LINE_END])
    phrase = [OSTLER, THE, KING, THE]
    assert change_after(apply, [*phrase, LINE_END, *phrase[:2]]) == [0, 0, -1, 0]
    assert change_after(apply, [*phrase, LINE_END, *phrase[:3]]) == [0, -2, 0, 0]
