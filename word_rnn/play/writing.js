// The writer's text lives here, and in the browser's storage. The server reads it and proposes additions, but never
// sends it back, so no late answer can overwrite what was typed. `page.py` supplies `element` and `shortened`.

const STORED = "word-rnn text";
const TYPED = 0;
const NO_ANSWER = "<p>The model does not answer. Your text is kept. Run <code>word-rnn play</code> again.</p>";
const NOT_STORED = "<p>The browser cannot store this text, so copy it before you leave the page.</p>";

const [box, remarks, words, colours, sentenceButton, undoButton] =
    ["textarea", ".remarks", "#words", "#colours", "#sentence", "#undo"].map(name => element.querySelector(name));

// A tab gets its own text back after a reload, and a new tab gets the latest of any tab.
const stored = JSON.parse(sessionStorage.getItem(STORED) ?? localStorage.getItem(STORED));
let text = stored?.text ?? box.value;
// For each character: TYPED, or the number of the model's addition that it came with.
let origins = stored?.origins ?? Array(text.length).fill(TYPED);
let isStored = true;
let described = Promise.resolve();

function lastAddition() {
    return origins.reduce((last, origin) => Math.max(last, origin), TYPED);
}

function replace(start, end, addition, origin) {
    text = text.slice(0, start) + addition + text.slice(end);
    origins = origins.slice(0, start).concat(Array(addition.length).fill(origin), origins.slice(end));
}

// An edit ends at the caret. It starts where the selection did, or where the old and the new text begin to differ.
function noteEdit(selectionStart) {
    const edited = box.value;
    let keptAtEnd = 0;
    const mostAtEnd = Math.min(text.length, edited.length - box.selectionEnd);
    while (keptAtEnd < mostAtEnd && text.at(-1 - keptAtEnd) === edited.at(-1 - keptAtEnd)) keptAtEnd++;
    let start = 0;
    const latestStart = Math.min(selectionStart, text.length - keptAtEnd, edited.length - keptAtEnd);
    while (start < latestStart && text[start] === edited[start]) start++;
    replace(start, text.length - keptAtEnd, edited.slice(start, edited.length - keptAtEnd), TYPED);
    changed();
}

function add(addition, place) {
    replace(place, place, addition, lastAddition() + 1);
    changed();
}

function undo() {
    const last = lastAddition();
    text = text.split("").filter((_, place) => origins[place] !== last).join("");
    origins = origins.filter(origin => origin !== last);
    changed();
}

function changed() {
    if (box.value !== text) {
        box.value = text; // which puts the caret at the end
        box.scrollTop = box.scrollHeight;
    }
    undoButton.disabled = lastAddition() === TYPED;
    store();
    const asked = text;
    // One question at a time, and only about the latest text.
    described = described.then(() => asked === text && describe(asked));
}

function store() {
    try {
        for (const storage of [sessionStorage, localStorage]) storage.setItem(STORED, JSON.stringify({text, origins}));
        isStored = true;
    } catch {
        isStored = false;
    }
}

// The answer, and the remarks that go with it.
async function ask(question, about) {
    try {
        const response = await fetch(`gradio_api/run/${question}`, {
            method: "POST",
            headers: {"Content-Type": "application/json"},
            body: JSON.stringify({data: shortened(about)}),
        });
        const [answer, remark] = (await response.json()).data;
        return [answer, remark];
    } catch {
        return ["", NO_ANSWER];
    }
}

async function describe(asked) {
    const [[buttons, remark], [spans]] = await Promise.all([ask("describe", asked), ask("colour", asked)]);
    words.innerHTML = buttons;
    colours.innerHTML = spans;
    remarks.innerHTML = isStored ? remark : remark + NOT_STORED;
}

// How a word is spaced depends on the text, so its button must be one that was made for the latest text.
async function takeWord(word, kind) {
    const asked = text;
    await described;
    const button = [...words.children].find(other => other.dataset.word === word && other.className === kind);
    if (button && asked === text) add(button.dataset.adds, text.length - button.dataset.back);
}

async function writeSentence() {
    const label = sentenceButton.textContent;
    sentenceButton.disabled = true;
    sentenceButton.textContent = "Writing…";
    let asked, sentence, remark;
    while (asked !== text) { // if the writer has typed meanwhile, the sentence must follow that instead
        asked = text;
        [sentence, remark] = await ask("continue_text", asked);
    }
    if (sentence) add(sentence, text.length);
    else remarks.innerHTML = remark;
    sentenceButton.textContent = label;
    sentenceButton.disabled = false;
}

let selectionStart = Infinity;
box.addEventListener("beforeinput", () => selectionStart = box.selectionStart);
box.addEventListener("input", () => {
    noteEdit(selectionStart);
    selectionStart = Infinity;
});
element.addEventListener("click", event => {
    const button = event.target.closest("button");
    if (!button) return;
    box.focus();
    if (button === sentenceButton) writeSentence();
    else if (button === undoButton) undo();
    else takeWord(button.dataset.word, button.className);
});
changed();
