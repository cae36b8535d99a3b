"""A chatbot's export holds each conversation as a tree, since an answer can be asked for again."""

from typing import Any

from word_rnn.sources.notes import Notes

LAST_TURN = "current_node"


def as_it_was_left(record: dict[str, Any], notes: Notes) -> dict[str, Any]:
    """If the record is such a conversation, its turns become a list: the path from the first to the last."""
    if not isinstance(record.get("mapping"), dict) or not isinstance(record.get(LAST_TURN), str):
        return record
    unvisited = dict(record["mapping"])
    path = []
    name = record[LAST_TURN]
    while isinstance(node := unvisited.pop(name, None), dict):
        if isinstance(node.get("message"), dict):
            node["message"].pop("create_time", None)  # or they would be sorted by it, and an answer's can be earlier
            path.append(node)
        name = str(node.get("parent"))
    if path and unvisited:
        notes.say("has turns that were edited or asked for again: reading each conversation as it was left.")
    return record | {"mapping": path[::-1]} if path else record
