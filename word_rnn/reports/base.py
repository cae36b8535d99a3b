"""The base of extensions that record every report."""

from word_rnn.loop.run import Extension, Run


class Recorder(Extension):
    def open(self, run: Run) -> None:
        """Called first. Whatever an earlier sitting recorded after `run.progress.step` must be dropped here."""

    def record(self, run: Run, report: dict[str, float]) -> None:
        raise NotImplementedError

    def before_training(self, run: Run) -> None:
        self.open(run)
        self._record_if_due(run)

    def after_batch(self, run: Run) -> None:
        self._record_if_due(run)

    def after_training(self, run: Run) -> None:
        self._record_if_due(run)

    def _record_if_due(self, run: Run) -> None:
        if run.report:
            self.record(run, run.report)
