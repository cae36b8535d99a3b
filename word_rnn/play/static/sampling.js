// The right side of the page: samples, any of which a click takes into the text.

import {ask, element, made, oneAtATime} from "./asking.js";
import {keepRemembered} from "./storage.js";
import {takeSample} from "./writing.js";

export function startSampling() {
    keepRemembered(element("prime"));
    keepRemembered(element("contains"));
    element("temperature").oninput = () => {
        element("degrees").value = element("temperature").value;
        element("defaults").checked = false;
    };
    element("request").onsubmit = event => {
        event.preventDefault();
        draw();
    };
    element("label").addEventListener("change", draw);
    draw();
}

const draw = oneAtATime(async () => {
    const [prime, contains, label] = ["prime", "contains", "label"].map(name => element(name).value);
    const temperature = element("defaults").checked ? "" : element("temperature").value;
    element("samples").ariaBusy = "true";
    const {answer: {texts = [], unknown = []} = {}, remark} = await ask("samples", {prime, contains, temperature, label});
    element("samples").ariaBusy = "false";
    element("samples").replaceChildren(...texts.map(text => sampleButton(text, prime)));
    const ofUnknown = unknown.length ? `The model does not know these words: ${unknown.join(", ")}` : "";
    element("sampling-remark").textContent = remark ?? ofUnknown;
});

function sampleButton(text, prime) {
    const start = text.startsWith(prime.trimEnd()) ? prime.trimEnd() : "";
    const properties = {dir: "auto", onclick: () => takeSample(text, prime)};
    return made("button", properties, made("b", {}, start), text.slice(start.length));
}
