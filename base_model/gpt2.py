"""A vector for each of the base's words, made from the table of GPT-2 (Radford et al. 2019)."""

from collections.abc import Sequence

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from tokenizers import Tokenizer

from word_rnn.tokens.tokenizers import is_word
from word_rnn.tokens.words import GLUE

REPOSITORY = "openai-community/gpt2"


def gpt2_vectors(words: Sequence[str]) -> np.ndarray:
    """[words, 768], with a deviation of 1. A word that GPT-2 reads in several pieces gets their mean."""
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json")).compile()
    with safe_open(hf_hub_download(REPOSITORY, "model.safetensors"), "numpy") as file:
        table = file.get_tensor("wte.weight")
    pieces = _unit_length(table - table.mean(0))
    vectors = _unit_length(np.array([pieces[tokenizer.encode(_as_written(word)).ids].mean(0) for word in words]))
    return vectors / vectors.std()


def _as_written(token: str) -> str:
    """GPT-2's pieces hold the space in front of a word."""
    return f" {token}" if is_word(token) else token.removesuffix(GLUE) or GLUE


def _unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
