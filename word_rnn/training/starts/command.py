"""What a user has asked of `train`."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from word_rnn.data.preparing import Splits, read_corpus
from word_rnn.sources.looks import Looks
from word_rnn.store.record import Checkpoint
from word_rnn.train_settings import TrainSettings


class Command:
    def __init__(self, given: Mapping[str, Any], texts: Iterable[str] | None = None) -> None:
        """`given` has only the options that the user named. `texts` is text from memory."""
        self.given = dict(given)
        self.asked = TrainSettings(**given)
        self.save_dir = Path(self.asked.save_dir).expanduser()
        self.names_a_text = "data_dir" in given or texts is not None
        self._texts = list(texts) if isinstance(texts, Iterator) else texts  # it may be read twice
        self._looks = Looks()

    def read(self, settings: TrainSettings, earlier: Checkpoint | None = None, same_text: bool = False) -> Splits:
        """With `same_text`, exactly as the earlier run read its text."""
        # What runs write is never text, even inside the data folder.
        folders = [settings.save_dir, settings.log_dir, settings.init_from]
        if earlier:
            folders += [TrainSettings().save_dir, earlier.record.settings.get("log_dir", TrainSettings().log_dir)]
        return read_corpus(
            settings,
            texts=self._texts,
            rules=earlier.model.rules if earlier else None,
            same_text=same_text,
            exclude=[Path(folder).expanduser() for folder in folders if folder],
            looks=self._looks,
        )
