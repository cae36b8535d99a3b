"""The Python face of a trained model."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, overload

from word_rnn.messages import WordRnnError
from word_rnn.options import lists_options
from word_rnn.predictors.contexts import read_context
from word_rnn.predictors.mixture import Mixture
from word_rnn.predictors.next_words import Prediction
from word_rnn.predictors.states import State, Word, advance, token_of
from word_rnn.predictors.unknown_words import EQUAL_SHARE, POOLED, SPELLED, unknown_rule
from word_rnn.sampling.accepting import Sample
from word_rnn.sampling.request import Request, make_request
from word_rnn.sampling.samples import one_text, samples, stream
from word_rnn.sampling.settings import SampleSettings
from word_rnn.sampling.writing_models import WritingModels
from word_rnn.scoring.evaluation import Evaluation, evaluate_stream
from word_rnn.scoring.lines import LineScore, Scorer
from word_rnn.scoring.neural_cache import fit_cache, fit_cache_on_its_own_text
from word_rnn.scoring.prediction import Neighbor, likeliest_words, nearest_words, rank_candidates
from word_rnn.scoring.rescoring import choosing
from word_rnn.scoring.rescoring.nbest import read_nbest, read_references
from word_rnn.scoring.table_files import TableScores
from word_rnn.scoring.tables import Columns
from word_rnn.sources.lines import read_line_batches
from word_rnn.sources.names import Source
from word_rnn.store.loading import base_file, load_checkpoint
from word_rnn.store.pickled_states import loaded
from word_rnn.store.record import Checkpoint
from word_rnn.tokens import tokenizers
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
    checkpoint, found = load_checkpoint(Path(path), needs_facts=mix != "network")
    return LanguageModel(checkpoint, mix, found.resolve())


class LanguageModel:
    """Get one from `word_rnn.load`. No method changes it, so threads can share it."""

    def __init__(self, checkpoint: Checkpoint, mix: str = "all", path: Path | None = None) -> None:
        self._record = checkpoint.record
        self._model = checkpoint.model
        self._predictor = loaded(Mixture(checkpoint.model, mix, path))
        self._writing_models = WritingModels(self._predictor)

    def __repr__(self) -> str:
        shape = self._model.architecture
        return (
            f"<LanguageModel: {shape.model}, {shape.num_layers} x {shape.rnn_size} units, "
            f"vocabulary of {shape.vocab_size:,}, tokenizer {self._model.tokenizer.name}, mix {self._predictor.mix}>"
        )

    @property
    def labels(self) -> tuple[str, ...]:
        """Of a model that was trained with `label_by`. Each method that writes, scores or predicts takes a `label`."""
        return self._model.architecture.labels

    # Writing

    @lists_options(SampleSettings)
    def generate(self, prime: str = "", n: int | None = None, **options: Any) -> str:
        """The prime and its continuation. The options are the flags of `word-rnn sample`."""
        return one_text(self._request(prime, n, options))

    def samples(self, prime: str = "", n: int | None = None, **options: Any) -> list[Sample]:
        """`count` continuations, each with its log probability."""
        return samples(self._request(prime, n, options))

    def stream(self, prime: str = "", n: int | None = None, **options: Any) -> Iterator[str]:
        """The text of `generate` in pieces, as it is made. A sample that must be checked comes in one piece."""
        return stream(self._request(prime, n, options))

    def play(self, port: int | None = None) -> None:
        """Shows a page to write with the model: inside a notebook, or else at an address that it prints."""
        from word_rnn.play.server import serve  # few programs need it

        check(port=port)
        serve(self, self._model.reader, port)

    # Scoring

    @overload
    def score(self, lines: str, per_word: bool = False, **options: Any) -> LineScore: ...
    @overload
    def score(self, lines: Iterable[str], per_word: bool = False, **options: Any) -> list[LineScore]: ...
    def score(self, lines: str | Iterable[str], per_word: bool = False, **options: Any) -> LineScore | list[LineScore]:
        """One line, or each of many, on its own. Options: `per_written_word`, `no_line_end`, `unknown`, `label`."""
        if isinstance(lines, str | bytes) or not isinstance(lines, Iterable):
            return self.score([checked_text(lines, "The line to score")], per_word, **options)[0]
        scorer = self._scorer(per_word=per_word, **options)
        texts = (checked_text(line, f"Item {index} of the lines to score") for index, line in enumerate(lines))
        scores = list(scorer.score_lines(line.removesuffix("\n").removesuffix("\r") for line in texts))
        if len(scores) >= _FEWEST_LINES_TO_WARN_OF:
            scorer.unknown_words.warn_if_many()
        return scores

    def score_file(self, file: Source, *, input_encoding: str | None = None, **options: Any) -> Iterator[LineScore]:
        """A score for each line of a file, as soon as the line has arrived. The options are those of `score`."""
        scorer = self._scorer(**options)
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
        """A score for each row of a CSV, TSV, JSON or JSON Lines file, or folder of them. Options are `score`'s."""
        return TableScores(self._scorer(**options), file, input_encoding, Columns(column, context, order, against))

    def evaluate(
        self,
        file: Source,
        cache: bool = False,
        valid: Source | None = None,
        unknown: str | None = None,
        *,
        label: str | None = None,
        input_encoding: str | None = None,
    ) -> Evaluation:
        """A file as one stream. The neural cache is fitted on `valid`, or else on the run's validation text."""
        if valid is not None and not cache:
            raise WordRnnError("--valid is the text that fits the cache, so it needs --cache.")
        # Without <unk> there is no pool: the least likely word stands in, so gibberish is costly already.
        rule = unknown_rule(self._model, unknown, SPELLED if self._model.vocabulary.is_open else POOLED)
        reader = self._model.reader
        predictor = self._predictor.under(label)
        settings = None
        if valid is not None:
            settings = fit_cache(predictor, reader.file_tokens(valid, input_encoding))
        elif cache:
            settings = fit_cache_on_its_own_text(predictor, self._record)
        return evaluate_stream(predictor, reader.file_tokens(file, input_encoding), settings, rule)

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
        scorer = Scorer(self._predictor, ScoreSettings(unknown=unknown), if_bare=EQUAL_SHARE)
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
        label: str | None = None,
    ) -> list[Prediction]:
        """The `top` likeliest next words, or all the candidates, likeliest first. `complete` finishes a last word."""
        checked_text(context, "The context")
        rule = unknown_rule(self._model, unknown, EQUAL_SHARE)
        predictor = self._predictor.under(label)
        if candidates is None:
            check(top=top, complete=complete)
            return likeliest_words(predictor, context, top, complete)
        if complete:
            raise WordRnnError("--complete and --candidates each choose the words to rank. Give only one of them.")
        given = [candidates] if isinstance(candidates, str) else candidates
        phrases = [checked_text(phrase, f"Item {index} of the candidates") for index, phrase in enumerate(given)]
        return rank_candidates(predictor, context, phrases, rule)

    def neighbors(self, word: str, top: int = 10) -> list[Neighbor]:
        """The words nearest to this one in the embedding."""
        check(top=top)
        return nearest_words(self._model, checked_text(word, "The word"), top)

    def unknown_words(self, text: str) -> list[str]:
        """The text's words that are not in the vocabulary, each once."""
        reader = self._model.reader
        return reader.unknown_words(reader.context_tokens(checked_text(text, "The text")))

    # One word at a time

    @cached_property
    def vocabulary(self) -> tuple[str, ...]:
        """The tokens, by id. The line end is <eos>; a mark shows a space beside it as ▁, and the lack of one as ⁀."""
        return tuple(map(tokenizers.label, self._model.vocabulary.words))

    def encode(self, text: str) -> list[int]:
        """The ids of a text, with no line end added."""
        return self._model.vocabulary.encode(self._model.reader.tokens(checked_text(text, "The text"))).tolist()

    def decode(self, ids: Iterable[int]) -> str:
        return self._model.reader.join([token_of(self._model, index) for index in ids])

    def start(self, context: str = "", label: str | None = None) -> State:
        """The state after a line start and the context."""
        tokens, arrays = read_context(self._predictor.under(label), checked_text(context, "The context"))
        return State.of_tokens(self._predictor, tokens, arrays)

    def advance(self, states: Iterable[State], words: Iterable[Word]) -> list[State]:
        """Each state after its word, as `state.after(word)` gives it, but in one batch."""
        states = list(states)
        words = list(words)
        if len(states) != len(words):
            raise WordRnnError(f"advance() needs a word for each state, but has {len(words)} for {len(states)}.")
        if not all(isinstance(state, State) and state.predictor is self._predictor for state in states):
            raise WordRnnError("advance() takes only states that come from this model's start().")
        return advance(states, words)

    def _scorer(self, label: str | None = None, **options: Any) -> Scorer:
        return Scorer(self._predictor.under(label), ScoreSettings(**options))

    def _request(self, prime: str, n: int | None, options: dict[str, Any]) -> Request:
        return make_request(self._writing_models, {"prime": prime, "n": n, **options})
