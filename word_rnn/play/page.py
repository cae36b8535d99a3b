"""The page's layout, and what each control does."""

from collections.abc import Callable
from functools import wraps
from importlib.resources import files
from typing import Any

import gradio as gr

from word_rnn.errors import WordRnnError
from word_rnn.language_model import LanguageModel
from word_rnn.messages import held_notes
from word_rnn.play import views

# The reader's own fonts, so that none is fetched.
THEME = gr.themes.Base(
    primary_hue="orange", neutral_hue="stone", font=["system-ui", "sans-serif"], font_mono=["monospace"]
)
STYLE = (files("word_rnn.play") / "page.css").read_text("utf-8")

_REPORT_CLICKED_WORD = """
element.addEventListener("click", event => {
    const button = event.target.closest("button");
    if (button) trigger("select", {word: button.dataset.word});
});
"""
_AT_ONCE: dict[str, Any] = {"queue": False, "show_progress": "hidden"}  # one person, and answers that take a moment


def make_page(model: LanguageModel) -> gr.Blocks:
    with gr.Blocks(title="word-rnn", analytics_enabled=False) as page:
        gr.HTML("<h1>word-rnn</h1><p>Write with your model, and see what it expects.</p>", elem_id="heading")
        with gr.Row(elem_id="columns"):
            with gr.Column(scale=3, min_width=300):
                _add_writing(model)
            with gr.Column(scale=2, min_width=300):
                _add_sampling(model)
    return page


def _add_writing(model: LanguageModel) -> None:
    def describe(text: str) -> tuple[str, str]:
        return views.next_words(model, text), views.coloured(model, text)

    def take_word(text: str, clicked: gr.EventData) -> tuple[str, str]:
        return views.with_word(model, text, clicked.word), text

    def take_sentence(text: str) -> tuple[str, str]:
        return views.with_sentence(model, text), text

    def undo(text: str, earlier: str) -> tuple[str, str]:
        return earlier, text

    example = views.example(model)
    with held_notes():
        first_words, first_colours = describe(example)

    gr.HTML("<h2>Write <small>type, or click a likely next word</small></h2>")
    text = gr.Textbox(example, label="Your text", lines=4, max_lines=12, container=False, elem_id="text")
    earlier = gr.Textbox(example, visible=False)  # the text before the model last added to it
    words = gr.HTML(first_words, js_on_load=_REPORT_CLICKED_WORD, apply_default_css=False, elem_id="words")
    with gr.Row():
        sentence_button = gr.Button("Write a sentence", variant="primary", size="md", scale=2, elem_id="sentence")
        undo_button = gr.Button("Undo", size="md", min_width=80, elem_id="undo")
    remarks = gr.HTML(apply_default_css=False, elem_classes="remarks")
    gr.HTML("<h2>Surprisal <small>of each word</small></h2>")
    colours = gr.HTML(first_colours, apply_default_css=False, elem_id="colours")
    gr.HTML(views.legend(), apply_default_css=False, elem_id="legend")
    text_remarks = gr.HTML(apply_default_css=False, elem_classes="remarks")

    text.change(_noting(describe, 2), text, [words, colours, text_remarks], trigger_mode="always_last", **_AT_ONCE)
    words.select(_noting(take_word, 2), text, [text, earlier, remarks], **_AT_ONCE)
    sentence_button.click(_noting(take_sentence, 2), text, [text, earlier, remarks], **_AT_ONCE)
    undo_button.click(undo, [text, earlier], [text, earlier], **_AT_ONCE)


def _add_sampling(model: LanguageModel) -> None:
    def draw(prime: str, use_defaults: bool, temperature: float) -> tuple[str]:
        return (views.samples(model, prime, None if use_defaults else temperature),)

    with held_notes():
        first_samples = views.samples(model, "", None)

    gr.HTML("<h2>Samples</h2>")
    prime = gr.Textbox("", label="Prime", placeholder="Start with these words…", container=False, elem_id="prime")
    with gr.Group():
        use_defaults = gr.Checkbox(True, label="Use the model's own best settings", elem_id="defaults")
        temperature = gr.Slider(0, 2, 1, step=0.05, label="Temperature", buttons=[])
    draw_button = gr.Button("Draw samples", variant="primary", size="md", elem_id="draw")
    samples = gr.HTML(first_samples, apply_default_css=False, elem_id="samples")
    remarks = gr.HTML(apply_default_css=False, elem_classes="remarks")

    temperature.input(None, outputs=use_defaults, js="() => false")
    controls = [prime, use_defaults, temperature]
    triggers = [draw_button.click, prime.submit]
    # The model checks a typed temperature itself. Gradio's own check would print a traceback.
    gr.on(triggers, _noting(draw, 1), controls, [samples, remarks], preprocess=False, **_AT_ONCE)


def _noting(handler: Callable[..., tuple[str, ...]], outputs: int) -> Callable[..., tuple[Any, ...]]:
    """Adds a last output, with what a command would have printed on stderr. An error leaves the others as they are."""

    @wraps(handler)  # Gradio reads the handler's signature
    def noting(*inputs: Any) -> tuple[Any, ...]:
        with held_notes() as notes:
            try:
                results = handler(*inputs)
            except WordRnnError as error:
                results = (gr.skip(),) * outputs
                notes.append(str(error))
        return *results, views.remarks(notes)

    return noting
