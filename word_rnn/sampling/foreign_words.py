"""The words that would give away a fine-tuned model's earlier text, and so have no place in its samples."""

import numpy as np
import regex

_SIGNS = regex.compile(r"[\p{P}\p{S}]+")


def foreign_words(words: list[str], counts: np.ndarray, is_inherited: np.ndarray) -> np.ndarray:
    """The ids of the names and marks that are inherited, and that the text with these counts lacks."""
    used = {words[index].lower() for index in np.flatnonzero(counts)}
    used_signs = {sign for word in used for sign in _SIGNS.findall(word)}

    def is_foreign(word: str) -> bool:
        is_other_name = word[0].isupper() and word.lower() not in used
        return is_other_name or not used_signs.issuperset(_SIGNS.findall(word))

    return np.array([index for index in np.flatnonzero(is_inherited) if is_foreign(words[index])], np.int64)
