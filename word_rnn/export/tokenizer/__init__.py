"""A model's tokenizer in Hugging Face's format, so that programs in any language can use an exported graph.

That format has no code, only a list of search-and-replace rules. Ours tidy the text (`cleaning.py`), put a CUT between
its tokens (`cutting.py`), and give each token the model's own spelling (`respelling.py`). `file.py` writes them down.
"""
