"""Notes on a request that will not do, or has not done, what its user may expect."""

from collections.abc import Sequence

from word_rnn.messages import note, note_unknown
from word_rnn.model import Model
from word_rnn.sampling.copying import FINGERPRINTS
from word_rnn.sampling.draft import Finished, Stop
from word_rnn.sampling.phrases import Phrase
from word_rnn.sampling.punctuation import Punctuation
from word_rnn.sampling.secrets import Secrets
from word_rnn.sampling.settings import SampleSettings

MANY_COPIES = 0.1  # of the sentences or lines
LOOP = 4  # tokens that come a third time


def remark_on_prime(model: Model, prime: str, tokens: list[str]) -> None:
    note_unknown(model.reader.unknown_words(tokens))
    for typed, read in dict(zip(model.reader.context_tokens(prime), tokens, strict=True)).items():
        if typed != read and typed.casefold() == read.casefold():
            note(f"Reading '{typed}' as '{read}', which is how the model knows it.")


def remark_on_flags(model: Model, settings: SampleSettings) -> None:
    for name, text in {"prime": settings.prime, "--stop text": settings.stop or ""}.items():
        if "\\n" in text and "\\" not in model.vocabulary.ids:
            cure = "Type one as $'ROMEO:\\n' in bash or zsh, or as \"ROMEO:`n\" in PowerShell."
            note(f"The {name} holds a backslash and an n, not a line end. {cure}")
    if settings.lines and settings.n is not None:
        note("--lines sets the length, so -n has no effect. Give only one of them.")
    if settings.unique and FINGERPRINTS not in model.facts:
        note("This model does not know its corpus's sentences, so --unique only rules out empty samples and repeats.")


def remark_on_bans(bans: dict[str, Phrase], punctuation: Punctuation, must_end_lines: bool) -> None:
    for ban, phrase in bans.items():
        if not all(phrase):
            note(f"The model knows nothing like '{ban}', so banning it changes nothing.")
        elif must_end_lines and len(phrase) == 1 and set(phrase[0]) & set(punctuation.full_stops[:1]):
            note(f"Most sentences end in '{ban}'. With that banned they run on, so set the length with -n.")


def remark_on_secrets(secrets: Secrets) -> None:
    if secrets.were_withheld:
        note("Rare numbers, addresses and codes were kept out, since they may be private. --keep_private allows them.")


def remark_on_drafts(settings: SampleSettings, drafts: Sequence[Finished]) -> None:
    stopped = [draft for draft in drafts if draft.stop == Stop.STOP_TEXT]
    if settings.stop and not stopped:
        note("The --stop text never came, so it cut nothing.")
    if any(not draft.kept.text.strip() for draft in stopped):
        note("The --stop text came at once, and left an empty sample. Give another, or a prime.")
    if not (settings.is_random or settings.no_repeat_ngram) and any(map(_loops, drafts)):
        note(f"The likeliest words go round in circles. --no_repeat_ngram {LOOP} prevents that.")
    if sum(draft.copies for draft in drafts) > MANY_COPIES * sum(draft.so_far.tally.parts or 1 for draft in drafts):
        note("Some of this is copied, or nearly: the training text is too small or too uniform to give only new lines.")


def _loops(draft: Finished) -> bool:
    ids = draft.so_far.recent[-draft.so_far.tally.tokens :].tolist()
    runs = [ids[start : start + LOOP] for start in range(len(ids) - LOOP + 1)]
    return any(runs.count(run) >= 3 for run in runs)
