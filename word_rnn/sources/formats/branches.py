"""ChatGPT's export holds each conversation as a tree, since an answer can be asked for again."""

import re
from typing import Any

from word_rnn.sources.notes import Notes

LAST_TURN = "current_node"
_CITATION = re.compile(" ?(\ue200[^\ue201]*\ue201|【[^】]*†[^】]*】)")


def as_it_was_left(record: dict[str, Any], notes: Notes) -> dict[str, Any]:
    """If the record is such a conversation, its turns become a list: the path from the first to the last."""
    if not isinstance(record.get("mapping"), dict) or not isinstance(record.get(LAST_TURN), str):
        return record
    unvisited = dict(record["mapping"])
    turns = []
    name = record[LAST_TURN]
    while isinstance(node := unvisited.pop(name, None), dict):
        if message := _as_shown(node.get("message")):
            turns.append({"message": message})
        name = str(node.get("parent"))
    if turns:
        notes.say("is a chatbot's export: reading each conversation as it was left, without its tools and citations.")
    return record | {"mapping": turns[::-1]} if turns else record


def _as_shown(message: Any) -> dict[str, Any] | None:
    """Without its time, or the turns would be sorted by that: an answer's can be earlier than its question's."""
    match message:
        case {"author": {"role": "user" | "assistant" as role}, "content": {"parts": [*parts]}}:
            texts = (part.get("text") if isinstance(part, dict) else part for part in parts)  # as speech is stored
            said = [_CITATION.sub("", text) for text in texts if isinstance(text, str) and text]
            if said and message.get("recipient", "all") == "all":
                return {"author": {"role": role}, "content": {"parts": said}}
    return None
