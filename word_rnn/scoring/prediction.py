"""What comes next, and which words are alike."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from word_rnn.messages import WordRnnError, one_line
from word_rnn.model import Model
from word_rnn.predictors.batching import score_each, state_after
from word_rnn.predictors.contexts import read_context, readings_of
from word_rnn.predictors.mixture import Mixture
from word_rnn.predictors.next_words import Prediction
from word_rnn.predictors.states import State, require_whole_words
from word_rnn.predictors.strangers import with_strangers
from word_rnn.predictors.unknown_words import unknown_logprobs
from word_rnn.scoring.unknown_warning import warn_of_unknown
from word_rnn.tokens.lookalikes import APOSTROPHES
from word_rnn.tokens.tokenizers import is_word, surface


@dataclass(frozen=True)
class Neighbor:
    word: str
    similarity: float  # the cosine of the two embeddings


def likeliest_words(predictor: Mixture, context: str, top: int, complete: bool) -> list[Prediction]:
    """With `complete`, the context's last word is unfinished."""
    model = predictor.model
    if complete:
        require_whole_words(model)
        stem = context[:-1] if context.endswith(tuple(APOSTROPHES)) else context  # as in `don'`
        tokens = model.reader.context_tokens(stem)
        if tokens and is_word(tokens[-1]) and not stem[-1].isspace():
            begun = _as_it_was_typed(tokens.pop(), stem) + context[len(stem) :]
            state = State.of_tokens(predictor, tokens, state_after(predictor, model.vocabulary.encode(tokens)))
            # An apostrophe that no word goes on from has closed a quotation.
            if (endings := state.predict(top, begun)) or stem == context:
                warn_of_unknown(model.vocabulary, tokens)
                return endings
    tokens, arrays = read_context(predictor, context)
    warn_of_unknown(model.vocabulary, tokens)
    return State.of_tokens(predictor, tokens, arrays).predict(top)


def _as_it_was_typed(token: str, text: str) -> str:
    """The text's last token, which the model may have read in lower case or with its own apostrophe."""
    typed = unicodedata.normalize("NFC", text)[-len(token) :]
    return typed if typed[0].lower() == token[0].lower() else token


def rank_candidates(predictor: Mixture, context: str, candidates: Iterable[str], rule: str) -> list[Prediction]:
    """A candidate of several tokens gets the probability of them all, in turn."""
    model = predictor.model
    context_tokens, state = read_context(predictor, context)
    as_typed = {candidate: candidate_tokens(model, candidate) for candidate in candidates}
    readings = []  # each sequence of tokens that a candidate can mean
    for candidate, tokens in as_typed.items():
        if not tokens:
            raise WordRnnError(f"The candidate '{candidate}' is empty, as this model reads it. Give a word or phrase.")
        has_spacings = model.tokenizer.name == "words" and candidate not in model.white_space
        spacings = readings_of(model, candidate, tokens) if has_spacings else [tokens]
        readings += [(candidate, spacing) for spacing in spacings]
    warn_of_unknown(model.vocabulary, list(chain(context_tokens, *as_typed.values())))
    ids = [model.vocabulary.encode(tokens) for _, tokens in readings]
    found = score_each(predictor, state, ids, read_before=len(context_tokens))
    strangers = with_strangers({}, context_tokens, model.vocabulary)

    logprobs: dict[str, float] = defaultdict(lambda: -np.inf)
    is_unknown = {}
    for (candidate, tokens), token_ids, figures in zip(readings, ids, found, strict=True):
        logprob = figures[:, 0].sum() + unknown_logprobs(predictor, tokens, rule, strangers).sum()
        logprobs[candidate] = np.logaddexp(logprobs[candidate], logprob)
        is_unknown[candidate] = model.vocabulary.unknown_id in token_ids
    # Ranked by logarithm, since the probability of a long phrase rounds to 0.
    ranked = sorted(logprobs, key=lambda candidate: -logprobs[candidate])
    return [Prediction(candidate, float(np.exp(logprobs[candidate])), is_unknown[candidate]) for candidate in ranked]


def candidate_tokens(model: Model, candidate: str) -> list[str]:
    """White space can be given by the name that it has in the list of likeliest words, such as <eos>."""
    if candidate in model.white_space:
        return [model.white_space[candidate]]
    return model.reader.tokens(candidate if model.tokenizer.name == "chars" else candidate.strip(" "))


def nearest_words(model: Model, word: str, top: int) -> list[Neighbor]:
    index = _id_of(model, word)
    vectors = model.weights["embedding"]
    lengths = np.linalg.norm(vectors, axis=1) + 1e-12
    cosines = vectors @ vectors[index] / (lengths * lengths[index])
    others = [other for other in np.argsort(-cosines)[: top + 2] if other not in (index, model.vocabulary.unknown_id)]
    return [Neighbor(surface(model.vocabulary.words[other]), float(cosines[other])) for other in others[:top]]


def _id_of(model: Model, word: str) -> int:
    ids = model.vocabulary.ids
    tokens = [word] if word in ids else candidate_tokens(model, word)
    if len(tokens) != 1:
        raise WordRnnError(f"The model reads '{word}' as {len(tokens)} tokens. Give one word of its vocabulary.")
    if tokens[0] in ids:
        return ids[tokens[0]]
    problem = f"{one_line(tokens[0])!r} is not in the model's vocabulary"
    if (other := model.vocabulary.in_known_case(tokens[0])) in ids:
        raise WordRnnError(f"{problem}, which keeps upper and lower case apart: it knows {one_line(other)!r}.")
    raise WordRnnError(
        f"{problem}. If the model's text had the word, that was all held out (train with --valid_fraction 0), "
        "or too rare (raise --vocab_size, or lower --min_count)."
    )
