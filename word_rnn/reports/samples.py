"""A sample of the model's text as it learns."""

from collections.abc import Callable
from textwrap import indent

from word_rnn.loop.run import Periodic, Run
from word_rnn.loop.triggers import Trigger
from word_rnn.messages import note
from word_rnn.reports.events import EventFile
from word_rnn.runtime.generation import Generator
from word_rnn.runtime.network import Network
from word_rnn.runtime.sample_settings import SampleSettings
from word_rnn.store.checkpoint import Model

SAMPLE_TOKENS = 50


class ShowSamples(Periodic):
    def __init__(self, trigger: Trigger, model: Callable[[], Model], events: EventFile, on_console: bool) -> None:
        super().__init__(trigger)
        self._model, self._events, self._on_console = model, events, on_console

    def act(self, run: Run) -> None:
        model, settings = self._model(), SampleSettings(n=SAMPLE_TOKENS, seed=run.progress.step)
        text = "".join(Generator(model, Network(model.architecture, model.weights), settings).stream())
        self._events.text("sample", text, run.progress.step)
        if self._on_console:
            note(indent(text.strip("\n"), "  | ", lambda line: True))
