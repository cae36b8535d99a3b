"""Words a second of a plain stateful Keras LSTM: 2 x 256, batch 50 x 25."""

import json
import sys
import time

import keras

from benchmarks.peers.corpus import in_columns, read_ids

WARM_UP = 3


def main(text: str, steps: int) -> None:
    (ids,), vocab_size = read_ids(text)
    rows = in_columns(ids, 50).T
    layers = [keras.layers.LSTM(256, return_sequences=True, stateful=True) for _ in range(2)]
    model = keras.Sequential(
        [keras.Input((25,), 50), keras.layers.Embedding(vocab_size, 256), *layers, keras.layers.Dense(vocab_size)]
    )
    model.compile(keras.optimizers.Adam(0.002, global_clipnorm=5), keras.losses.SparseCategoricalCrossentropy(True))
    for step in range(WARM_UP + steps):
        if step == WARM_UP:
            start = time.perf_counter()
        model.train_on_batch(rows[:, 25 * step : 25 * step + 25], rows[:, 25 * step + 1 : 25 * step + 26])
    print(json.dumps({"words_per_second": 1250 * steps / (time.perf_counter() - start)}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
