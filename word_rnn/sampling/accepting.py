"""Has drafts written, and tries again for those that will not do."""

from collections import Counter
from dataclasses import dataclass

from word_rnn.messages import WordRnnError, note
from word_rnn.sampling.copying import FINGERPRINTS, Fingerprinter, longest_copied_runs, read_compared_text
from word_rnn.sampling.draft import Finished, Stop
from word_rnn.sampling.request import Request
from word_rnn.sampling.writer import Writer

MAX_ROUNDS = 30
MIN_ROUND = 8  # samples
FRUITLESS_DRAWS = 100  # in a row; then the rest of a request is given up


@dataclass(frozen=True)
class Sample:
    text: str  # the prime, then its continuation
    logprob: float  # of the continuation, at temperature 1
    copied: int | None = None  # the longest run of tokens that is also in the corpus, if one was given
    label: str | None = None  # that it was written under


def accepted_samples(request: Request, writer: Writer) -> list[tuple[Finished, Sample]]:
    settings = request.settings
    model = request.whole.model
    corpus = read_compared_text(model, settings) if settings.corpus is not None else None
    judge = _Judge(request, writer)
    accepted: list[tuple[Finished, Sample]] = []
    flaws = Counter[str]()
    size = settings.count
    fruitless = 0
    for _ in range(MAX_ROUNDS if settings.is_random else 1):
        drafts = writer.finished_drafts(size)
        tokens = [[model.vocabulary.words[word] for word in draft.kept.words.tolist()] for draft in drafts]
        runs = longest_copied_runs(corpus, tokens) if corpus else [None] * len(drafts)
        for draft, copied in zip(drafts, runs, strict=True):
            text = request.echo + request.ending.trimmed(draft.kept.text)
            sample = Sample(text, draft.kept.logprob, copied, draft.so_far.label)
            if flaw := judge.flaw(draft, sample):
                flaws[flaw] += 1
                fruitless += 1
            else:
                accepted.append((draft, sample))
                fruitless = 0
        missing = settings.count - len(accepted)
        if missing <= 0 or not flaws:
            return accepted
        if settings.is_steered:  # such samples are slow to write, and a batch of them is no faster
            size = missing
        elif settings.max_copied is None:
            size = max(MIN_ROUND, min(settings.count, 4 * missing))
        if settings.max_copied is None and fruitless >= FRUITLESS_DRAWS:
            break
    ((flaw, _),) = flaws.most_common(1)
    shortfall = f"Only {len(accepted):,} of {settings.count:,} samples could be made: the others {flaw}"
    if not accepted or settings.max_copied is not None:
        raise WordRnnError(shortfall)
    note(shortfall)
    return accepted


class _Judge:
    def __init__(self, request: Request, writer: Writer) -> None:
        self._request = request
        self._model = model = request.whole.model
        self._steerings = writer.steerings
        self._accepted_texts: set[str] = set()
        knows_its_sentences = request.settings.unique and FINGERPRINTS in model.facts
        self._fingerprinter = Fingerprinter(model.vocabulary.words) if knows_its_sentences else None

    def flaw(self, draft: Finished, sample: Sample) -> str | None:
        """How the sentence "the others ..." ends, if this sample will not do."""
        settings = self._request.settings
        if draft.stop == Stop.TOO_LONG or len(sample.text) > (settings.max_chars or len(sample.text)):
            return f"were longer than --max_chars {settings.max_chars}. Raise it."
        if not all(steering.is_met(draft.kept.words) for steering in self._steerings):
            return "had no place for the words of --contains or --ends_with. Allow a longer sample."
        if len(sample.text) < settings.min_chars:
            return f"were shorter than --min_chars {settings.min_chars}. Lower it, or ask for more --lines."
        if settings.max_copied is not None and (sample.copied or 0) > settings.max_copied:
            return f"copied more than --max_copied {settings.max_copied} tokens. Raise the limit or --temperature."
        if settings.unique:
            if not draft.kept.text.strip() or sample.text in self._accepted_texts or self._is_old(draft):
                return "were repeats or in the corpus. A higher --temperature gives more that are new."
            self._accepted_texts.add(sample.text)
        return None

    def _is_old(self, draft: Finished) -> bool:
        """Whether it holds nothing but sentences or lines of the corpus."""
        if self._fingerprinter is None:
            return False
        text = self._request.prime.text + self._request.ending.trimmed(draft.kept.text)
        ids = self._model.vocabulary.encode(self._model.reader.context_tokens(text))
        return self._fingerprinter.are_all_in(ids, self._model.facts[FINGERPRINTS])
