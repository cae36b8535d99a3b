"""Trains to a validation perplexity with the settings of PyTorch's `word_language_model --tied` example.

2 x 200, dropout 0.2, batch 20 x 35, SGD at 20 divided by 4 on a plateau, clip 0.25.
"""

import json
import math
import sys

import torch

from benchmarks.peers.corpus import in_columns, read_ids
from benchmarks.peers.torch_model import TorchModel

MAX_EPOCHS = 20


def one_pass(model: TorchModel, columns: torch.Tensor, optimizer: torch.optim.SGD | None) -> float:
    model.train(optimizer is not None)
    total, state = 0.0, None
    for start in range(0, len(columns) - 1, 35):
        window = columns[start : start + 36]
        with torch.set_grad_enabled(optimizer is not None):
            cost, state = model(window[:-1], window[1:], state)
        total += cost.item() * (len(window) - 1)
        if optimizer:
            optimizer.zero_grad()
            cost.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 0.25)
            optimizer.step()
    return math.exp(total / (len(columns) - 1))


def main(train_text: str, valid_text: str, target: float) -> None:
    torch.manual_seed(1111)
    (train, valid), vocab_size = read_ids(train_text, valid_text)
    model = TorchModel(vocab_size, units=200, dropout=0.2)
    optimizer, history = torch.optim.SGD(model.parameters(), 20), [math.inf]
    while history[-1] > target and len(history) <= MAX_EPOCHS:
        one_pass(model, torch.from_numpy(in_columns(train, 20)), optimizer)
        history.append(one_pass(model, torch.from_numpy(in_columns(valid, 10)), None))
        if history[-1] > min(history):
            optimizer.param_groups[0]["lr"] /= 4
    print(json.dumps({"valid_perplexity": history[-1], "epochs": len(history) - 1}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], float(sys.argv[3]))
