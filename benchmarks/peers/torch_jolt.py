"""How out of place GPT-2 finds the words of sentences. It reads a JSON file with a book, and sentences by source."""

import json
import sys
from pathlib import Path
from statistics import fmean

import torch

from benchmarks.peers.torch_gpt2 import Gpt2


class Judge:
    def __init__(self, book: str) -> None:
        gpt2 = Gpt2()
        self._tokenizer = gpt2.tokenizer
        self._network = gpt2.network
        ids = torch.tensor([token for line in book.splitlines() for token in self._tokenizer.encode(line)])
        counts = torch.bincount(ids, minlength=len(self._tokenizer)) + 0.5
        self._log_frequencies = (counts / counts.sum()).log()

    def jolt(self, sentence: str) -> float:
        """The nats by which its tokens are less likely in their places than anywhere in the book."""
        ids = torch.tensor([self._tokenizer.bos_token_id, *self._tokenizer.encode(sentence)])
        with torch.inference_mode():
            logits = self._network(ids[None, :-1]).logits[0]  # [tokens, vocabulary]
        in_place = -torch.nn.functional.cross_entropy(logits, ids[1:], reduction="none")
        anywhere = self._log_frequencies[ids[1:]]
        return (anywhere - in_place).clamp(min=0).sum().item()


def main(path: str) -> None:
    given = json.loads(Path(path).read_text())
    judge = Judge(given["book"])
    jolts = {name: fmean(map(judge.jolt, sentences)) for name, sentences in given["sources"].items()}
    print(json.dumps({"jolts": jolts}))


if __name__ == "__main__":
    main(*sys.argv[1:])
