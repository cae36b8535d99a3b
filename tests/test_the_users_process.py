"""Importing the package, and training with it, leave the settings of the user's process as they were."""

import csv
import gc
import graphlib
from pathlib import Path

import grimp

from tests.helpers import run_python, write
from tests.training.scripted import train

IMPORTING = """
import csv, gc, os, signal, sys, warnings
import numpy, psutil, regex  # these are not ours to answer for

def settings():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    return gc.get_threshold(), csv.field_size_limit(), dict(os.environ), handlers, warnings.filters[:], numpy.geterr()

before = settings()
import word_rnn
word_rnn.train, word_rnn.load
assert settings() == before and "tensorflow" not in sys.modules
"""


def test_importing_changes_nothing():
    result = run_python("-c", IMPORTING)
    assert result.returncode == 0, result.stderr


def test_training_on_a_table_with_a_huge_cell_puts_the_limits_back():
    before = gc.get_threshold(), csv.field_size_limit()
    cell = "The king, the queen. " * 10_000
    assert train(write(Path("a.csv"), f'id,text\n1,"Yes, sir."\n2,"{cell}"\n'), max_steps=1)["corpus_words"] > 10
    assert (gc.get_threshold(), csv.field_size_limit()) == before


def test_no_module_imports_itself_through_others():
    graph = grimp.build_graph("word_rnn", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports) > 100
