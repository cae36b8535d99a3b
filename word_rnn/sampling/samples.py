"""The three ways to answer a request: in pieces as they are made, as one text, or as a list of samples."""

from collections.abc import Iterator
from dataclasses import replace

from word_rnn.messages import WordRnnError
from word_rnn.predictors.batching import score_side_by_side, state_after
from word_rnn.sampling.accepting import Sample, accepted_samples
from word_rnn.sampling.remarks import remark_on_drafts, remark_on_secrets
from word_rnn.sampling.request import Request
from word_rnn.sampling.settings import BEAM_SEARCH
from word_rnn.sampling.writer import Writer

MAX_TOKENS = 10_000_000  # of all the samples of a request that are held in memory


def stream(request: Request) -> Iterator[str]:
    """The text comes in one piece if it can be judged only as a whole."""
    settings = request.settings
    may_be_rejected = settings.needs_checking or request.rewrites_copies
    if may_be_rejected or settings.count != 1 or settings.pick == BEAM_SEARCH:
        return iter([one_text(request)])
    return _as_made(request, Writer(request))


def _as_made(request: Request, writer: Writer) -> Iterator[str]:
    yield request.echo
    yield from request.secrets.starred_out_as_made(writer.pieces(), request.prime.text)
    remark_on_secrets(request.secrets)


def one_text(request: Request) -> str:
    if request.settings.count != 1:
        raise WordRnnError("generate() gives one text. For several, call samples(count=...).")
    return samples(request, with_logprobs=False)[0].text


def samples(request: Request, with_logprobs: bool = True) -> list[Sample]:
    """A caller that does not look at each `logprob` can save the time that it takes to get them right."""
    settings = request.settings
    if settings.count * request.ending.expected_tokens > MAX_TOKENS:
        raise WordRnnError(
            f"That is over {MAX_TOKENS:,} tokens in all, which is the limit. Ask for less, or for one sample "
            "with no --json and nothing to check, which is printed as it is made."
        )
    drafts, found = zip(*accepted_samples(request, Writer(request))[: settings.count], strict=True)
    remark_on_secrets(request.secrets)
    remark_on_drafts(settings, drafts)
    if not (request.has_style and with_logprobs):
        return list(found)
    # The model's own style leaves a part of the model out. These are the figures of the whole, as in `score`.
    prime = request.whole.model.vocabulary.encode(request.prime.tokens)
    states = {label: state_after(request.whole.under(label), prime) for label in {sample.label for sample in found}}
    starts = [states[sample.label] for sample in found]
    ended = score_side_by_side(request.whole, starts, [draft.kept.words for draft in drafts], False, len(prime))
    logprobs = {index: float(figures[:, 0].sum()) for index, figures, _ in ended}
    return [replace(sample, logprob=logprobs[index]) for index, sample in enumerate(found)]
