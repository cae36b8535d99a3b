"""One sitting of a run: builds the updater and the loop from a plan, and runs them."""

import time
from collections.abc import Mapping
from typing import Any

from word_rnn.cluster import Cluster
from word_rnn.errors import WordRnnError
from word_rnn.loop.main_loop import MainLoop
from word_rnn.loop.profile import Profile
from word_rnn.loop.run import DIVERGED, Extension, Run
from word_rnn.loop.schedule import Budget, Schedule
from word_rnn.messages import note
from word_rnn.nn import devices
from word_rnn.nn.replicas import Replicas, join_cluster
from word_rnn.nn.updater import TensorFlowUpdater
from word_rnn.reports.statistics import Statistic
from word_rnn.store.save_folder import SaveFolder
from word_rnn.text.batches import expected_counts
from word_rnn.training.extensions import chief_extensions, steering_extensions
from word_rnn.training.keeper import Keeper, earlier_best, keyed
from word_rnn.training.origin import BUDGET, Start
from word_rnn.training.plan import Plan
from word_rnn.training.summary import device_label, print_closing, print_opening, summarize, write_summary


class Session:
    def __init__(
        self,
        plan: Plan,
        cluster: Cluster,
        folder: SaveFolder | None,
        profile: Profile,
        own_extensions: list[Extension],
        statistics: Mapping[str, Statistic],
    ) -> None:
        """Only the chief worker has a `folder`."""
        self._plan, settings = plan, plan.settings
        self._hardware, self._replicas = _set_up_devices(plan, cluster)
        if folder:
            print_opening(plan, self._hardware, self._replicas.count)
        updater = self._updater = TensorFlowUpdater(
            plan.architecture,
            plan.first_weights(),
            settings,
            expected_counts(plan.corpus.train),
            plan.sampled_words,
            self._hardware,
            self._replicas,
        )
        best = earlier_best(plan)
        extensions = steering_extensions(plan, updater, best)
        keeper = self._keeper = folder and Keeper(plan, folder, device_label(self._hardware), best)
        if keeper:
            extensions += chief_extensions(
                plan, updater, keeper.log_folder, lambda run: keeper.save(run, updater.words_per_second), statistics
            )
        budget = Budget(settings.num_epochs, settings.max_steps, settings.max_minutes and 60 * settings.max_minutes)
        self._run = Run(plan.progress, updater, budget, profile, extensions + own_extensions)
        if plan.origin.start is Start.CONTINUE:
            self._restore()

    def train(self, started: float) -> dict[str, Any]:
        plan, run, settings = self._plan, self._run, self._plan.settings
        origin = started - run.progress.elapsed_time
        run.progress.elapsed_time = time.perf_counter() - origin
        assert settings.learning_rate
        schedule = Schedule(
            settings.schedule,
            settings.learning_rate,
            settings.warmup_steps or 0,
            settings.decay_rate,
            settings.decay_after,
            settings.inverse_time_steps,
        )
        try:
            MainLoop(run, plan.batches.read, schedule, self._replicas).train()
        finally:
            summary = summarize(plan, run, self._updater, self._hardware, time.perf_counter() - origin)
            in_use = self._keeper and self._keeper.checkpoint_in_use()
            summary |= {"checkpoint": in_use and str(in_use), "log_dir": self._keeper and str(self._keeper.log_folder)}
            if self._keeper:
                write_summary(summary, self._keeper.log_folder)
        if self._keeper:
            print_closing(plan, run, summary, self._updater.times)
        if run.progress.stop_reason == DIVERGED:
            raise WordRnnError(
                f"Training diverged. Start again with a lower --learning_rate than {settings.learning_rate:g}"
                f"{'' if settings.grad_clip else ', and with --grad_clip 1'}. Any checkpoint saved before is whole."
            )
        return summary

    def _restore(self) -> None:
        checkpoint, run = self._plan.origin.checkpoint, self._run
        assert checkpoint
        self._updater.restore(checkpoint.model.weights, checkpoint.training_state)
        for key, extension in keyed(run.extensions).items():
            if key in checkpoint.record.extensions:
                extension.restore(checkpoint.record.extensions[key])
        # A time limit is met a little early, so the clock alone would not show that it had been.
        saved, settings = checkpoint.record, self._plan.settings
        same_limits = all(saved.settings.get(name) == getattr(settings, name) for name in BUDGET)
        out_of_time = "max_minutes" if same_limits and saved.progress.get("stop_reason") == "max_minutes" else None
        if reason := run.budget.reached(run.progress) or out_of_time:
            note(f"This run has already reached its --{reason}. Give a higher limit to go on.")
            run.stop(reason)


def _set_up_devices(plan: Plan, cluster: Cluster) -> tuple[devices.Hardware, Replicas]:
    settings = plan.settings
    assert settings.batch_size
    kind, cores = devices.choose_kind(settings.device, settings.gpu_mem), settings.threads or devices.usable_cores()
    shards = devices.share_cores(cores, settings.batch_size // cluster.size) if kind == "cpu" else 1
    if cluster.size > 1:
        note(f"Worker {cluster.index + 1} of {cluster.size}: waiting for the others.")
    strategy = join_cluster() if cluster.size > 1 else None
    hardware = devices.describe_hardware(kind, settings.precision, cores, shards)
    replicas = Replicas(hardware.devices[: settings.batch_size], cluster, strategy)
    if replicas.count > settings.batch_size:
        raise WordRnnError(
            f"--batch_size {settings.batch_size} leaves some of the {replicas.count} replicas no row. Raise it."
        )
    # Small whole numbers add up exactly, so equal starts give exactly a multiple.
    start = [
        float(plan.progress.step),
        float(int(plan.corpus.fingerprint[:8], 16)),
        float(settings.seed),
        float(plan.architecture.parameters),
    ]
    if replicas.total(start) != [cluster.size * value for value in start]:
        raise WordRnnError(
            "The workers differ in text, model or checkpoint. Give all the same flags, text and --save_dir."
        )
    return hardware, replicas
