"""Words a second of PyTorch training: 2 x 256, batch 50 x 25, the exact softmax, fused AdamW."""

import json
import sys
import time

import torch

from benchmarks.peers.corpus import in_columns, read_ids
from benchmarks.peers.torch_model import TorchModel

WARM_UP = 3


def main(text: str, steps: int, precision: str) -> None:
    (ids,), vocab_size = read_ids(text)
    columns = torch.from_numpy(in_columns(ids, 50))
    state = None
    model = TorchModel(vocab_size)
    optimizer = torch.optim.AdamW(model.parameters(), 0.002, fused=True)
    for step in range(WARM_UP + steps):
        if step == WARM_UP:
            start = time.perf_counter()
        window = columns[25 * step : 25 * step + 26]
        with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bfloat16"):
            cost, state = model(window[:-1], window[1:], state)
        optimizer.zero_grad()
        cost.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
    print(json.dumps({"words_per_second": 1250 * steps / (time.perf_counter() - start)}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), *sys.argv[3:])
