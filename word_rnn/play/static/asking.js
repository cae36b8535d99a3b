// Questions to the model. `answers.py` has the answers.

const LONGEST_SENT = 10_001; // enough for the server to say that a text is too long, and within a request's limit
const NO_ANSWER = "The model does not answer. Your text is kept. Run word-rnn play again.";

export const element = name => document.getElementById(name);

// Gives {answer}, or else {remark}.
export async function ask(question, values = {}) {
    try {
        const response = await fetch(question, {
            method: "POST",
            headers: {"Content-Type": "application/json"},
            body: JSON.stringify(values, (_, value) => value.slice?.(0, LONGEST_SENT) ?? value),
        });
        return await response.json();
    } catch {
        return {remark: NO_ANSWER};
    }
}

// A function that runs the job, but never twice at once: calls that come meanwhile share one more run.
export function oneAtATime(job) {
    let running = Promise.resolve();
    let isWaiting = false;
    return () => {
        if (!isWaiting) {
            isWaiting = true;
            running = running.then(() => {
                isWaiting = false;
                return job();
            });
        }
        return running;
    };
}

// Text always goes in as text, never as HTML.
export function made(tag, properties, ...children) {
    const result = Object.assign(document.createElement(tag), properties);
    result.append(...children);
    return result;
}
