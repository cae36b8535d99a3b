import {ask, element} from "./asking.js";
import {startSampling} from "./sampling.js";
import {keepRemembered} from "./storage.js";
import {startWriting} from "./writing.js";

const {answer: {example = "", labels = []} = {}} = await ask("opening");
element("label").append(...labels.map(name => new Option(name, name)));
element("voice").hidden = !labels.length;
keepRemembered(element("label"));
element("label").selectedIndex = Math.max(0, element("label").selectedIndex); // it may have been another model's
startWriting(example);
element("text").disabled = false;
startSampling();
