"""The Python face of a trained model."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, overload

from word_rnn.data.corpus import MAX_DEFAULT_HELD_OUT
from word_rnn.data.preparing import reread
from word_rnn.messages import WordRnnError, note
from word_rnn.options import lists_options
from word_rnn.predictors.text_predictor import TextPredictor
from word_rnn.sampling.request import Request, Sample
from word_rnn.sampling.settings import SampleSettings
from word_rnn.scoring.evaluation import CacheSettings, Evaluation, evaluate_stream, fit_cache
from word_rnn.scoring.lines import LineScore, Scorer
from word_rnn.scoring.prediction import Neighbor, Prediction, likeliest_words, nearest_words, rank_candidates
from word_rnn.scoring.rescoring import choosing
from word_rnn.scoring.rescoring.nbest import read_nbest, read_references
from word_rnn.scoring.states import WordByWord
from word_rnn.scoring.tables import TableScores, score_table
from word_rnn.scoring.unknown import EQUAL_SHARE, POOLED, SPELLED, unknown_rule
from word_rnn.sources.decoding import Source, read_line_batches
from word_rnn.sources.formats.records import read_table
from word_rnn.store.checkpoint import Checkpoint
from word_rnn.store.loading import base_file, load_checkpoint
from word_rnn.use_settings import ScoreSettings, check, checked_text

_FEWEST_LINES_TO_WARN_OF = 10  # a loop that scores a few lines at a time should not warn on every turn


def load(path: str | os.PathLike[str] | None = None, mix: str = "all", *, base: str | None = None) -> "LanguageModel":
    """Loads a save folder's best checkpoint, the one checkpoint or model file named, or a `base` such as "english".

    Without either it loads the folder `save`. `mix` says what is mixed with the network, as `--mix` does.
    """
    if base is not None and path is not None:
        raise WordRnnError("Give either a path or base, not both.")
    if path is None:
        path = "save" if base is None else base_file(base)
    return LanguageModel(load_checkpoint(Path(path), needs_facts=mix != "network")[0], mix)


class LanguageModel(WordByWord):
    """Get one from `word_rnn.load`. No method changes it, so threads can share it."""

    def __init__(self, checkpoint: Checkpoint, mix: str = "all") -> None:
        self._stored = checkpoint
        self._model = TextPredictor(checkpoint.model, mix)

    def __repr__(self) -> str:
        shape = self._stored.model.architecture
        return (
            f"<LanguageModel: {shape.model}, {shape.num_layers} x {shape.rnn_size} units, "
            f"vocabulary of {shape.vocab_size:,}, tokenizer {self._model.tokenizer.name}, mix {self._model.mix}>"
        )

    # Writing

    @lists_options(SampleSettings)
    def generate(self, prime: str = "", n: int | None = None, **options: Any) -> str:
        """The prime and its continuation. The options are the flags of `word-rnn sample`."""
        return Request(self._model, {"prime": prime, "n": n, **options}).one_text()

    def samples(self, prime: str = "", n: int | None = None, **options: Any) -> list[Sample]:
        """`count` continuations, each with its log probability."""
        return Request(self._model, {"prime": prime, "n": n, **options}).samples()

    def stream(self, prime: str = "", n: int | None = None, **options: Any) -> Iterator[str]:
        """The text of `generate` in pieces, as it is made. A sample that must be checked comes in one piece."""
        return Request(self._model, {"prime": prime, "n": n, **options}).stream()

    def play(self, port: int | None = None) -> None:
        """Shows a page to write with the model: inside a notebook, or else at an address that it prints."""
        from word_rnn.play.server import serve

        check(port=port)
        serve(self, self._model.reader, port)

    # Scoring

    @overload
    def score(self, lines: str, per_word: bool = False, **options: Any) -> LineScore: ...
    @overload
    def score(self, lines: Iterable[str], per_word: bool = False, **options: Any) -> list[LineScore]: ...
    def score(self, lines: str | Iterable[str], per_word: bool = False, **options: Any) -> LineScore | list[LineScore]:
        """One line, or each of many, on its own. The options are `per_written_word`, `no_line_end` and `unknown`."""
        if isinstance(lines, str | bytes) or not isinstance(lines, Iterable):
            return self.score([checked_text(lines, "The line to score")], per_word, **options)[0]
        scorer = Scorer(self._model, ScoreSettings(per_word, **options))
        texts = (checked_text(line, f"Item {index} of the lines to score") for index, line in enumerate(lines))
        scores = list(scorer.score_lines(line.removesuffix("\n").removesuffix("\r") for line in texts))
        if len(scores) >= _FEWEST_LINES_TO_WARN_OF:
            scorer.unknown_words.warn_if_many()
        return scores

    def score_file(self, file: Source, *, input_encoding: str | None = None, **options: Any) -> Iterator[LineScore]:
        """A score for each line of a file, as soon as the line has arrived. The options are those of `score`."""
        scorer = Scorer(self._model, ScoreSettings(**options))
        batches = map(scorer.score_lines, read_line_batches(file, input_encoding))
        return scorer.unknown_words.warning_after(chain.from_iterable(batches))

    def score_table(
        self,
        file: Source,
        column: str,
        *,
        context: str | None = None,
        order: str | None = None,
        against: str | None = None,
        input_encoding: str | None = None,
        **options: Any,
    ) -> TableScores:
        """A score for each row of a CSV, TSV, JSON or JSON Lines file. The options are those of `score`."""
        table = read_table(file, input_encoding, column)
        return score_table(Scorer(self._model, ScoreSettings(**options)), table, column, context, order, against)

    def evaluate(
        self,
        file: Source,
        cache: bool = False,
        valid: Source | None = None,
        input_encoding: str | None = None,
        unknown: str | None = None,
    ) -> Evaluation:
        """A file as one stream. The neural cache is fitted on `valid`, or else on the run's validation text."""
        if valid is not None and not cache:
            raise WordRnnError("--valid is the text that fits the cache, so it needs --cache.")
        # Without <unk> there is no pool: the least likely word stands in, so gibberish is costly already.
        rule = unknown_rule(self._model, unknown, SPELLED if self._model.vocabulary.is_open else POOLED)
        settings = self._fit_cache(valid, input_encoding) if cache else None
        return evaluate_stream(self._model, self._model.reader.file_tokens(file, input_encoding), settings, rule)

    def rescore(
        self,
        file: Source,
        references: Source | None = None,
        *,
        lm_weight: float | None = None,
        word_bonus: float | None = None,
        unknown: str | None = None,
        input_encoding: str | None = None,
    ) -> choosing.Rescoring:
        """The best hypothesis of each n-best list. References tune the weights that are not given."""
        check(lm_weight=lm_weight, word_bonus=word_bonus)
        scorer = Scorer(self._model, ScoreSettings(unknown=unknown), without_spelling=EQUAL_SHARE)
        nbest = read_nbest(file, input_encoding)
        truths = None if references is None else read_references(references, input_encoding, nbest)
        return choosing.rescore(scorer, nbest, truths, lm_weight, word_bonus)

    # Single words

    def predict(
        self,
        context: str = "",
        top: int = 10,
        candidates: Iterable[str] | None = None,
        unknown: str | None = None,
        complete: bool = False,
    ) -> list[Prediction]:
        """The `top` likeliest next words, or all the candidates, likeliest first. `complete` finishes a last word."""
        checked_text(context, "The context")
        rule = unknown_rule(self._model, unknown, EQUAL_SHARE)
        if candidates is None:
            check(top=top, complete=complete)
            return likeliest_words(self._model, context, top, complete)
        if complete:
            raise WordRnnError("--complete and --candidates each choose the words to rank. Give only one of them.")
        given = [candidates] if isinstance(candidates, str) else candidates
        phrases = [checked_text(phrase, f"Item {index} of the candidates") for index, phrase in enumerate(given)]
        return rank_candidates(self._model, context, phrases, rule)

    def neighbors(self, word: str, top: int = 10) -> list[Neighbor]:
        """The words nearest to this one in the embedding."""
        check(top=top)
        return nearest_words(self._model, checked_text(word, "The word"), top)

    def unknown_words(self, text: str) -> list[str]:
        """The text's words that are not in the vocabulary, each once."""
        return self._model.unknown_words(self._model.context_tokens(checked_text(text, "The text")))

    def _fit_cache(self, valid: Source | None, encoding: str | None) -> CacheSettings:
        if valid is not None:
            return fit_cache(self._model, self._model.reader.file_tokens(valid, encoding))
        record = self._stored.record
        splits = reread(record.settings, self._stored.model.rules, self._model.tokenizer, record.corpus)
        if splits is None or splits.valid is None:
            note("The run's validation text is not at hand, so the cache has default settings. --valid FILE fits them.")
            return CacheSettings()
        words = splits.valid.words_as_read_by(self._model.vocabulary)
        tokens = (words[index] for block in splits.valid.blocks() for index in block)
        return fit_cache(self._model, islice(tokens, MAX_DEFAULT_HELD_OUT))
