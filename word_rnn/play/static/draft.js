// The writer's text, and its history. The server only proposes edits, so no late answer can overwrite what was typed.
// A browser's own history forgets what a script wrote. So this one serves the keys, the menu and the buttons alike.

import {recall, remember} from "./storage.js";

const MOST_STEPS = 500;
const PAUSE = 1000; // milliseconds, after which typing is a new step

export class Draft {
    #past = [];
    #future = [];
    #text;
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
    }

    get canUndo() {
        return this.#past.length > 0;
    }

    get canRedo() {
        return this.#future.length > 0;
    }

    // The text on either side of a place.
    around(place = this.box.selectionEnd) {
        return {before: this.#text.slice(0, place), after: this.#text.slice(place)};
    }

    // The caret's place, which then moves with the edits at it or before it.
    mark() {
        const place = {now: this.box.selectionEnd};
        this.marks.add(place);
        return place;
    }

    // The caret follows only if it is at that place.
    apply({adds, cut_before, cut_after}, place = this.box.selectionEnd) {
        const isAtCaret = place === this.box.selectionEnd;
        const wasAtEnd = place === this.#text.length;
        this.#beginStep(place);
        this.box.setRangeText(adds, place - cut_before.length, place + cut_after.length, isAtCaret ? "end" : "preserve");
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
        this.#typing = null;
        this.#changed();
    }

    #beforeInput(event) {
        if (!event.inputType.startsWith("history")) return;
        event.preventDefault();
        if (event.inputType === "historyUndo") this.undo();
        else this.redo();
    }

    // Keys of one kind, at one place and with no pause, are one step.
    #typed({inputType, timeStamp}) {
        const caret = this.box.selectionEnd;
        const caretBefore = caret - (this.box.value.length - this.#text.length);
        const last = this.#typing;
        const goesOn = last?.inputType === inputType && last.caret === caretBefore && timeStamp - last.timeStamp < PAUSE;
        if (!goesOn) this.#beginStep(caretBefore);
        this.#typing = {inputType, caret, timeStamp};
        this.#changed();
    }

    #beginStep(caret) {
        this.#past = [...this.#past.slice(-MOST_STEPS), {text: this.#text, caret}];
        this.#future = [];
        this.#typing = null;
    }

    #changed() {
        const text = this.box.value;
        let start = 0; // of the change
        while (start < this.#text.length && text[start] === this.#text[start]) start++;
        for (const place of this.marks) {
            if (start <= place.now) place.now = Math.max(start, place.now + text.length - this.#text.length);
        }
        this.#text = text;
        this.isStored = remember("text", JSON.stringify({text}));
        this.onChange();
    }
}
