"""`word_rnn.train`: checks all that it can, and only then loads TensorFlow."""

import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from word_rnn.cluster import read_cluster
from word_rnn.config import TrainSettings
from word_rnn.errors import WordRnnError
from word_rnn.loop.profile import Profile
from word_rnn.loop.run import Extension
from word_rnn.options import checked_values
from word_rnn.store.save_folder import SaveFolder, require_writable
from word_rnn.tensorflow_setup import import_tensorflow
from word_rnn.text.decoding import Source
from word_rnn.training.plan import make_plan


def train(
    data_dir: Source | None = None,
    *,
    extensions: Iterable[Extension] = (),
    statistics: Mapping[str, Callable[[np.ndarray], float]] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Trains a model and returns the run's summary. The options are the flags of `word-rnn train`.

    `extensions` join the loop. `statistics` are more figures for `param_stats` to report, by name.
    """
    started, profile, cluster, extensions = time.perf_counter(), Profile(), read_cluster(), list(extensions)
    named = {name: value for name, value in {"data_dir": data_dir, **options}.items() if value is not None}
    given = checked_values(TrainSettings, named)
    if not all(isinstance(extension, Extension) for extension in extensions):
        raise WordRnnError("Each extension must be an instance of a subclass of word_rnn.Extension.")
    save_dir = Path(TrainSettings(**given).save_dir)
    with SaveFolder(save_dir).locked() if cluster.index == 0 else nullcontext() as folder:
        with profile.section("initialization"):
            with profile.section("read_text"):
                plan = make_plan(given, cluster.size)
            if folder:
                require_writable(Path(plan.settings.log_dir), "--log_dir")
            with profile.section("import_tensorflow"):
                import_tensorflow()
            with profile.section("build"):
                from word_rnn.training.session import Session

                session = Session(plan, cluster, folder, profile, extensions, statistics or {})
        return session.train(started)
