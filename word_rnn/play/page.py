"""The page's layout, and what the server answers. The text is the browser's alone: see `writing.js`."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

import gradio as gr
from gradio.events import api

from word_rnn.messages import WordRnnError, held_notes
from word_rnn.play import views
from word_rnn.play.playable import Playable
from word_rnn.tokens.reader import Reader

# The reader's own fonts, so that none is fetched.
THEME = gr.themes.Base(
    primary_hue="orange", neutral_hue="stone", font=["system-ui", "sans-serif"], font_mono=["monospace"]
)
STYLE, _WRITING_HTML, _WRITING_SCRIPT = (
    (files("word_rnn.play") / name).read_text("utf-8") for name in ("page.css", "writing.html", "writing.js")
)
# The start of a text is enough for the server to say that it is too long, and keeps a request within its limit.
_SHORTENED = f"(...values) => values.map(value => value?.slice?.(0, {2 * views.MAX_CHARACTERS + 1}) ?? value)"


def make_page(model: Playable, reader: Reader) -> gr.Blocks:
    with gr.Blocks(title="word-rnn", analytics_enabled=False) as page:
        gr.HTML("<h1>word-rnn</h1><p>Write with your model, and see what it expects.</p>", elem_id="heading")
        with gr.Row(elem_id="columns"):
            with gr.Column(scale=3, min_width=300):
                _add_writing(model, reader)
            with gr.Column(scale=2, min_width=300):
                _add_sampling(model, page)
    return page


def _add_writing(model: Playable, reader: Reader) -> None:
    def describe(text: str) -> tuple[str, str]:
        return _with_remarks(lambda: views.next_words(model, reader, text))

    def colour(text: str) -> tuple[str, str]:
        return _with_remarks(lambda: views.coloured(model, reader, text))

    def continue_text(text: str) -> tuple[str, str]:
        return _with_remarks(lambda: views.next_sentence(model, text))

    markup = _WRITING_HTML.format(example=views.example(model), legend=views.legend())
    gr.HTML(markup, js_on_load=f"const shortened = {_SHORTENED};\n{_WRITING_SCRIPT}", apply_default_css=False)
    for answer in (describe, colour, continue_text):
        api(answer, queue=False)


def _add_sampling(model: Playable, page: gr.Blocks) -> None:
    def draw(prime: str, word: str, use_defaults: bool, temperature: float) -> tuple[str, str]:
        return _with_remarks(lambda: views.samples(model, prime, word, None if use_defaults else temperature))

    gr.HTML("<h2>Samples</h2>")
    prime = _remembered_field(page, "prime", "Start with")
    word = _remembered_field(page, "contains", "Must hold this word or phrase")
    remarks = gr.HTML(apply_default_css=False, elem_classes="remarks")
    with gr.Group():
        use_defaults = gr.Checkbox(True, label="Use the model's own best settings", elem_id="defaults")
        temperature = gr.Slider(0, 2, 1, step=0.05, label="Temperature", buttons=[])
    draw_button = gr.Button("Draw samples", variant="primary", size="md", elem_id="draw")
    samples = gr.HTML(draw("", "", True, 1)[0], apply_default_css=False, elem_id="samples")

    temperature.input(None, outputs=use_defaults, js="() => false")
    triggers = [draw_button.click, prime.submit, word.submit]
    controls = [prime, word, use_defaults, temperature]
    # The model checks a typed temperature itself. Gradio's own check would print a traceback.
    options: dict[str, Any] = {"preprocess": False, "queue": False, "js": _SHORTENED, "show_progress_on": samples}
    gr.on(triggers, draw, controls, [samples, remarks], **options)


def _remembered_field(page: gr.Blocks, name: str, label: str) -> gr.Textbox:
    field = gr.Textbox("", label=label, elem_id=name)
    field.input(None, field, js=f"text => localStorage.setItem('word-rnn {name}', text)")
    page.load(None, outputs=field, js=f"() => localStorage.getItem('word-rnn {name}') ?? ''")
    return field


def _with_remarks(view: Callable[[], str]) -> tuple[str, str]:
    """What a view gives, and what a command would have printed on stderr. After an error it gives nothing."""
    with held_notes() as notes:
        try:
            shown = view()
        except WordRnnError as error:
            shown = ""
            notes.append(str(error))
    return shown, views.remarks(notes)
