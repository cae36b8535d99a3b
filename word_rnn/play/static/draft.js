// The writer's text, and its history. The server only proposes edits, so no late answer can overwrite what was typed.
// A browser's own history forgets what a script wrote. So this one serves the keys, the menu and the buttons alike.

import {recall, remember, whenAnotherTabChanges} from "./storage.js";

const MOST_STEPS = 500;
const PAUSE = 1000; // milliseconds, after which typing is a new step

export class Draft {
    #past = [];
    #future = [];
    #text;
    #caretBefore = 0; // the last key press
    #typing = null; // the last key press, if the next may join its step
    isStored = true;
    marks = new Set();

    constructor(box, example, onChange) {
        this.box = box;
        this.onChange = onChange;
        box.value = this.#text = JSON.parse(recall("text"))?.text ?? example;
        box.setSelectionRange(box.value.length, box.value.length);
        box.addEventListener("beforeinput", event => this.#beforeInput(event));
        box.addEventListener("input", event => this.#typed(event));
        whenAnotherTabChanges("text", () => { // or the next key here would overwrite what was written there
            this.#beginStep(box.selectionEnd);
            box.value = JSON.parse(recall("text")).text;
            this.#changed({store: false});
        });
    }

    get canUndo() {
        return this.#past.length > 0;
    }

    get canRedo() {
        return this.#future.length > 0;
    }

    // The text on either side of a place, or of the selection.
    around(start = this.box.selectionStart, end = this.box.selectionEnd) {
        return {before: this.#text.slice(0, start), after: this.#text.slice(end)};
    }

    // The end of the word at the caret. That place then moves with the edits at it or before it.
    mark() {
        const caret = this.box.selectionEnd;
        const word = this.#text.slice(Math.max(0, caret - 1)).match(/^\p{LC}[\p{LC}\p{M}'’]*/u);
        const place = {now: word && caret ? caret - 1 + word[0].length : caret};
        this.box.setSelectionRange(place.now, place.now);
        this.marks.add(place);
        return place;
    }

    async untilAPause() {
        while (this.#typing && performance.now() - this.#typing.timeStamp < PAUSE) {
            await new Promise(resume => setTimeout(resume, PAUSE / 10));
        }
    }

    // At a place, or in place of the selection. The caret follows only if it is there.
    apply({adds, cut_before, cut_after}, start = this.box.selectionStart, end = this.box.selectionEnd) {
        const isAtCaret = end === this.box.selectionEnd;
        const wasAtEnd = end === this.#text.length;
        this.#beginStep(end);
        this.box.setRangeText(adds, start - cut_before.length, end + cut_after.length, isAtCaret ? "end" : "preserve");
        if (isAtCaret && wasAtEnd) this.box.scrollTop = this.box.scrollHeight;
        this.#changed();
    }

    undo() {
        this.#travel(this.#past, this.#future);
    }

    redo() {
        this.#travel(this.#future, this.#past);
    }

    #travel(from, to) {
        if (!from.length) return;
        to.push({text: this.#text, caret: this.box.selectionEnd});
        const {text, caret} = from.pop();
        this.box.value = text;
        this.box.setSelectionRange(caret, caret);
        this.box.blur(); // so that the focus scrolls to the caret
        this.box.focus();
        this.#typing = null;
        this.#changed();
    }

    #beforeInput(event) {
        this.#caretBefore = this.box.selectionEnd;
        if (!event.inputType.startsWith("history")) return;
        event.preventDefault();
        if (event.inputType === "historyUndo") this.undo();
        else this.redo();
    }

    // Keys of one kind, at one place and with no pause, are one step.
    #typed({inputType, timeStamp}) {
        const caret = this.box.selectionEnd;
        const last = this.#typing;
        const goesOn = last?.inputType === inputType && last.caret === this.#caretBefore
            && timeStamp - last.timeStamp < PAUSE;
        if (!goesOn) this.#beginStep(this.#caretBefore);
        this.#typing = {inputType, caret, timeStamp};
        this.#changed();
    }

    #beginStep(caret) {
        this.#past = [...this.#past.slice(-MOST_STEPS), {text: this.#text, caret}];
        this.#future = [];
        this.#typing = null;
    }

    #changed({store = true} = {}) {
        const text = this.box.value;
        let start = 0; // of the change
        while (start < this.#text.length && text[start] === this.#text[start]) start++;
        for (const place of this.marks) {
            if (start <= place.now) place.now = Math.max(start, place.now + text.length - this.#text.length);
        }
        this.#text = text;
        if (store) this.isStored = remember("text", JSON.stringify({text}));
        this.onChange();
    }
}
