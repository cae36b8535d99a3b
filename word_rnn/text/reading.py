"""From `--data_dir` to tokenised training, validation and test text."""

from dataclasses import dataclass

from word_rnn.errors import WordRnnError
from word_rnn.text.cache import TokenizedText, cache_folder, tokenize_files
from word_rnn.text.corpus import Excerpt, hold_out
from word_rnn.text.sources import Sources, list_files
from word_rnn.text.tokenizers import Tokenizer

MIN_TRAINING_TOKENS = 4


@dataclass(frozen=True)
class Splits:
    train: Excerpt
    valid: Excerpt | None
    test: Excerpt | None

    @property
    def fingerprint(self) -> str:
        """Equal for the same training and validation tokens, however their files were saved."""
        texts = [self.train.text, *([self.valid.text] if self.valid else [])]
        return "+".join(dict.fromkeys(text.fingerprint for text in texts))


def read_splits(sources: Sources, tokenizer: Tokenizer, encoding: str | None, valid_fraction: float | None) -> Splits:
    cache = cache_folder()
    texts: list[TokenizedText | None] = []
    for paths in (sources.train, sources.valid, sources.test):
        texts.append(text := tokenize_files(paths, tokenizer, encoding, cache) if paths else None)
        if text is not None and all(word.isspace() for word in text.words):
            raise WordRnnError(f"{list_files(paths)} is empty: it has no words. Put text in it, or leave it out.")
    train, valid, test = (Excerpt.whole(text) if text else None for text in texts)
    assert train is not None
    if len(train) < MIN_TRAINING_TOKENS:
        raise WordRnnError(
            f"{list_files(sources.train)} is too short. Training needs at least {MIN_TRAINING_TOKENS} words, "
            "and thousands to learn anything."
        )
    if valid is None:
        train, valid = hold_out(train.text, valid_fraction)
    return Splits(train, valid, test)
