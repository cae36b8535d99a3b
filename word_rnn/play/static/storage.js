// What the browser remembers. A tab gets its own back after a reload, and a new tab gets the latest of any tab.

export function recall(name) {
    try {
        return sessionStorage.getItem(`word-rnn ${name}`) ?? localStorage.getItem(`word-rnn ${name}`);
    } catch {
        return null;
    }
}

// Returns whether it could: the storage may be full, or turned off.
export function remember(name, value) {
    try {
        for (const storage of [sessionStorage, localStorage]) storage.setItem(`word-rnn ${name}`, value);
        return true;
    } catch {
        return false;
    }
}

export function keepRemembered(field) {
    field.value = recall(field.id) ?? "";
    field.oninput = field.onchange = () => remember(field.id, field.value);
}
