// The left side of the page: the words on offer, whole sentences, and the colours.

import {ask, element, made, oneAtATime} from "./asking.js";
import {Draft} from "./draft.js";

const DARKEST_BITS = 16; // a word with one chance in 65,536
const NEARBY = 30; // characters before a sentence's place. If they change while it is written, it is written again
const NOT_STORED = "The browser cannot store this text, so copy it before you leave the page.";

const box = element("text");
const label = () => element("label").value;
let draft;
let offered = {offers: []}; // and the text that they were made for

export function startWriting(example) {
    draft = new Draft(box, example, refresh);
    for (let bits = 0; bits <= DARKEST_BITS; bits += 4) element("scale").append(shaded({text: bits, bits}), " ");
    element("sentence").onclick = inTheBox(writeSentence);
    element("undo").onclick = inTheBox(() => draft.undo());
    element("redo").onclick = inTheBox(() => draft.redo());
    element("writing").onkeydown = shortcut;
    element("label").addEventListener("change", refresh);
    for (const move of ["keyup", "pointerup", "selectionchange"]) box.addEventListener(move, () => offer());
    refresh();
}

export async function takeSample(sample, prime) {
    await applyWhenItFits("placed", {sample, prime});
    box.focus();
}

function refresh() {
    element("undo").disabled = !draft.canUndo;
    element("redo").disabled = !draft.canRedo;
    offer().then(colour);
}

function say(remark = "") {
    element("remark").textContent = draft.isStored ? remark : `${remark} ${NOT_STORED}`;
}

function inTheBox(action) {
    return () => {
        box.focus();
        action();
    };
}

function shortcut(event) {
    if (!(event.ctrlKey || event.metaKey) || event.altKey) return;
    // On a Russian keyboard, say, the key's letter is another, and its place tells.
    const key = /^[a-z]+$/i.test(event.key) ? event.key.toLowerCase() : event.code.slice(-1).toLowerCase();
    const button = {enter: "sentence", y: "redo", z: event.shiftKey ? "redo" : "undo"}[key];
    if (!button) return;
    event.preventDefault();
    element(button).click();
}

const question = () => ({...draft.around(), label: label()});
const areCurrent = () => offered.about === JSON.stringify(question());

const offer = oneAtATime(async () => {
    if (areCurrent()) return;
    const asked = question();
    const {answer: offers = [], remark} = await ask("offers", asked);
    offered = {offers, about: JSON.stringify(asked)};
    const hadFocus = element("words").contains(document.activeElement);
    element("words").replaceChildren(...offers.map(wordButton));
    if (hadFocus) (element("words").firstChild ?? box).focus();
    if (remark || offers.length) say(remark);
});

function wordButton({word, probability, is_ending}) {
    const chance = probability < 0.01 ? "<1%" : `${Math.round(100 * probability)}%`;
    const properties = {className: is_ending ? "ending" : "next", value: word};
    const shown = ["<eos>", "<br>"].includes(word) ? "↵" : word;
    const button = made("button", properties, shown, " ", made("small", {}, chance));
    button.onclick = inTheBox(() => takeWord(word, is_ending));
    return button;
}

// How a word is spaced depends on the text, so its edit must be one that was made for the latest text.
async function takeWord(word, isEnding) {
    if (!areCurrent()) await offer();
    const taken = offered.offers.find(other => other.word === word && other.is_ending === isEnding);
    if (taken && areCurrent()) draft.apply(taken.edit);
}

const colour = oneAtATime(async () => {
    const {answer: pieces = [], remark} = await ask("colours", {text: box.value, label: label()});
    element("colours").replaceChildren(...pieces.map(piece => (piece.bits === null ? piece.text : shaded(piece))));
    if (remark) say(remark);
});

// With a `tabIndex`, a tap gives it the focus, and the style then shows its title.
function shaded({text, bits, unknown}) {
    const span = made("span", {className: unknown ? "unknown" : "known", title: `${bits.toFixed(1)} bits`}, text);
    span.tabIndex = -1;
    span.style.setProperty("--strength", Math.min(bits / DARKEST_BITS, 1));
    return span;
}

async function writeSentence() {
    const button = element("sentence");
    const caption = button.textContent;
    Object.assign(button, {disabled: true, textContent: "Writing…"});
    await applyWhenItFits("sentence", {label: label()});
    Object.assign(button, {disabled: false, textContent: caption});
}

// Asks for an edit at the caret. The writer may go on meanwhile, there or elsewhere.
async function applyWhenItFits(name, values) {
    const place = draft.mark();
    const nearby = ({before, after}) => before.slice(-NEARBY) + after.slice(0, 1);
    let asked, result;
    do {
        asked = draft.around(place.now, place.now);
        result = await ask(name, {...asked, ...values});
        if (box.selectionEnd === place.now && asked.before !== draft.around().before) await draft.untilAPause();
    } while (nearby(asked) !== nearby(draft.around(place.now, place.now)));
    draft.marks.delete(place);
    if (result.answer) draft.apply(result.answer, place.now, place.now);
    else say(result.remark);
}
