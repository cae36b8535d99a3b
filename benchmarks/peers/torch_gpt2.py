"""GPT-2's bits a character on a text, or its share of wins on a file of minimal pairs."""

import json
import math
import sys
from pathlib import Path
from statistics import fmean

import torch
import transformers

NAME = "openai-community/gpt2"
WINDOW = 1024  # the most tokens that it can read
STRIDE = 256  # so each token is judged after at least 768 others, where the text has them


class Gpt2:
    def __init__(self) -> None:
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
        self.network = transformers.AutoModelForCausalLM.from_pretrained(NAME).eval()

    def bits(self, text: str) -> float:
        ids = torch.tensor([self.tokenizer.bos_token_id, *self.tokenizer.encode(text)])
        nats = 0.0
        for first in range(1, len(ids), STRIDE):
            judged = ids[first : first + STRIDE]
            window = ids[: first + len(judged) - 1][-WINDOW:]
            with torch.inference_mode():
                logits = self.network(window[None], logits_to_keep=len(judged)).logits[0]  # [judged, vocabulary]
            nats += torch.nn.functional.cross_entropy(logits, judged, reduction="sum").item()
        return nats / math.log(2)

    def figure(self, path: Path) -> float:
        text = path.read_text("utf-8")
        if path.suffix != ".jsonl":
            return self.bits(text) / len(text)
        pairs = map(json.loads, text.splitlines())
        return fmean(self.bits(pair["sentence_good"]) < self.bits(pair["sentence_bad"]) for pair in pairs)


if __name__ == "__main__":
    print(json.dumps({"figure": Gpt2().figure(Path(sys.argv[1]))}))
