"""The lines that open a run: how its text is read, and what it will do."""

from word_rnn.data.checks import is_english, preview, warnings_about
from word_rnn.messages import counted, note, warn
from word_rnn.nn.hardware.description import Hardware
from word_rnn.predictors.mixture import MIXES
from word_rnn.training.plan import Plan
from word_rnn.training.starts.from_a_model import RunFromAModel
from word_rnn.training.starts.inheriting import describe_source
from word_rnn.training.starts.new import NewRun

SHORT_TEXT = 1_000_000  # tokens


def print_decisions(plan: Plan) -> None:
    is_new = isinstance(plan.start, NewRun)
    for line in plan.splits.decisions + preview(plan.splits):
        note(line)
    for problem in warnings_about(plan.splits, plan.blank.vocabulary, may_change_tokenizer=is_new):
        warn(problem)
    if plan.resumed:
        return
    if plan.settings.base and not is_english(plan.splits.train):
        warn("This text does not look like English, which is all that the base knows. It may do better without --base.")
    suggest_the_base(plan)


def suggest_the_base(plan: Plan) -> None:
    could_use_a_base = isinstance(plan.start, NewRun) and plan.settings.tokenizer == "words"
    if could_use_a_base and len(plan.train) < SHORT_TEXT and is_english(plan.splits.train):
        note("This is too little text to learn English from. For better sentences, add --base english.")


def print_opening(plan: Plan, hardware: Hardware, replicas: int) -> None:
    settings = plan.settings
    shape = plan.architecture
    device = hardware.description + (f", {replicas} replicas" if replicas > 1 else "")
    held_out = f"{len(plan.valid):,} for validation" if plan.valid else "none for validation"
    unknown = f"unknown rate {plan.train.unknown_rate:.2%} in training"
    unknown += f", {plan.valid.unknown_rate:.2%} in validation" if plan.valid else ""
    sampled = settings.sample_size(shape)
    softmax = f"sampled softmax ({sampled:,} words)" if sampled else "full softmax"
    cap = max(settings.vocab_size, plan.architecture.vocab_size)
    limits = {"epoch": settings.num_epochs, "step": settings.max_steps, "minute": settings.max_minutes}
    length = " or ".join(counted(limit, unit) for unit, limit in limits.items() if limit)
    batch = f"{settings.batch_size} x {settings.seq_length} words"
    note(f"device:     {device}; precision {hardware.precision}; {hardware.kernels} kernels")
    note(f"files:      {plan.splits.sources.describe()}")
    note(f"words:      {len(plan.train):,} for training, {held_out}")
    note(f"vocabulary: {plan.architecture.vocab_size:,} types (cap {cap:,}); {unknown}")
    note(f"model:      {shape.num_layers} x {shape.rnn_size} {shape.model}, {shape.parameters:,} parameters, {softmax}")
    note(f"plan:       {length}; {counted(plan.batches.per_epoch, 'step')} an epoch, of {batch}")
    if plan.resumed:
        note(f"Continuing {plan.resumed.path} from step {plan.progress.step:,}.")
        earlier_device = plan.resumed.checkpoint.record.device
        if earlier_device not in (None, hardware.label):
            warn(f"The device has changed: it was {earlier_device}, and is now {hardware.label}.")
    elif isinstance(plan.start, RunFromAModel):
        added = shape.vocab_size - plan.start.known_words
        note(f"Starting from {describe_source(plan.start.path)}, and fine-tuning it: {added:,} new words added.")
        if "counts" in MIXES[settings.mix] and "base" not in plan.given:
            note("The counts are made anew, from this text alone. Only the network remembers the earlier text.")
