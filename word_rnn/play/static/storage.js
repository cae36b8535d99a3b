// What the browser remembers. All tabs share it.

const key = name => `word-rnn ${name}`;

export function recall(name) {
    try {
        return localStorage.getItem(key(name));
    } catch {
        return null;
    }
}

// Returns whether it could: the storage may be full, or turned off.
export function remember(name, value) {
    try {
        localStorage.setItem(key(name), value);
        return true;
    } catch {
        return false;
    }
}

export function whenAnotherTabChanges(name, react) {
    addEventListener("storage", event => event.key === key(name) && event.newValue !== null && react());
}

export function keepRemembered(field) {
    field.value = recall(field.id) ?? "";
    field.oninput = field.onchange = () => remember(field.id, field.value);
}
