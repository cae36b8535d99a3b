"""What the tests of scores share."""

import csv
import io
from dataclasses import replace

from tests.helpers import WORDS

SIGNS = [*WORDS, '"', ' "', '"\r', " ,", "-", "--", " --", " -- ", "well", "known"]  # several in more than one spacing


def with_model(checkpoint, **changes):
    return replace(checkpoint, model=replace(checkpoint.model, **changes))


def table(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))
