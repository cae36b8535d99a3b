"""Tokens a second of PyTorch scoring lines in float32, in packed batches of similar length."""

import json
import sys
import time

import numpy as np
import torch
from torch.nn.utils.rnn import PackedSequence, pack_sequence

from benchmarks.peers.torch_model import TorchModel


def main(lengths_file: str, vocab_size: int) -> None:
    """The lines have the given lengths; which words they hold makes no difference to the time."""
    lengths, model = np.sort(np.load(lengths_file))[::-1].tolist(), TorchModel(vocab_size).eval()
    lines, speeds = [torch.randint(vocab_size, (length + 1,)) for length in lengths], []
    for batch_size in (32, 64, 256):  # it gets the best of these
        start = time.perf_counter()
        with torch.inference_mode():
            for first in range(0, len(lines), batch_size):
                batch = lines[first : first + batch_size]
                inputs, targets = (
                    pack_sequence([line[:-1] for line in batch]),
                    pack_sequence([line[1:] for line in batch]),
                )
                outputs, _ = model.layers(PackedSequence(model.embedding(inputs.data), inputs.batch_sizes))
                torch.nn.functional.cross_entropy(model.logits(outputs.data), targets.data, reduction="none")
        speeds.append(sum(lengths) / (time.perf_counter() - start))
    print(json.dumps({"tokens_per_second": max(speeds)}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
