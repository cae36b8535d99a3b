"""Finds how much of a sample was copied from the corpus, and rejects samples that copy too much."""

from pathlib import Path

import numpy as np

from word_rnn.errors import WordRnnError
from word_rnn.runtime.generation import Generator, Sample
from word_rnn.runtime.sample_settings import SampleSettings
from word_rnn.text.cache import TokenizedText, cache_folder, tokenize_files
from word_rnn.text.sources import find_sources
from word_rnn.text.tokenizers import Tokenizer

MAX_ROUNDS = 30


def checked_samples(generator: Generator, tokenizer: Tokenizer, corpus: Path, settings: SampleSettings) -> list[Sample]:
    paths = find_sources(corpus, settings.input_encoding).train
    text = tokenize_files(paths, tokenizer, settings.input_encoding, cache_folder())
    accepted: list[Sample] = []
    shortest_rejected = np.inf
    for _ in range(MAX_ROUNDS if generator.is_random else 1):
        batch = generator.continuations(settings.count)
        runs = longest_copied_runs(text, [generator.tokens(ids) for ids, _ in batch])
        for (ids, logprob), copied in zip(batch, runs, strict=True):
            if settings.max_copied is None or copied <= settings.max_copied:
                accepted.append(Sample(generator.text(ids), logprob, copied))
            else:
                shortest_rejected = min(shortest_rejected, copied)
        if len(accepted) >= len(batch):
            return accepted[: settings.count]
    raise WordRnnError(
        f"Only {len(accepted)} of {settings.count} samples kept within --max_copied {settings.max_copied}; the others "
        f"copied {shortest_rejected} tokens or more. Raise the limit or --temperature, or train on more text."
    )


def longest_copied_runs(text: TokenizedText, samples: list[list[str]]) -> list[int]:
    ids = {word: index for index, word in enumerate(text.words)}
    longest, overlap = [0] * len(samples), max(map(len, samples)) + 1
    block = np.zeros(0, np.int32)
    for fresh in text.blocks(0, len(text)):
        block = np.concatenate([block[-overlap:], fresh])
        order = np.argsort(block, kind="stable")
        bounds = np.searchsorted(block[order], np.arange(len(ids) + 2))
        for number, sample in enumerate(samples):
            # run_before[p] is the length of the match that ends just before place p of the block.
            run_before, places = np.zeros(len(block) + 1, np.int32), order[:0]
            for token in sample:
                word = ids.get(token, len(ids))
                earlier, places = places, order[bounds[word] : bounds[word + 1]]
                runs = run_before[places] + 1
                run_before[earlier + 1] = 0
                run_before[places + 1] = runs
                longest[number] = max(longest[number], int(runs.max(initial=0)))
    return longest
