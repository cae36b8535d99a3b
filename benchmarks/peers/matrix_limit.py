"""The words a second that a step's matrix products alone would allow, at the best rate that TensorFlow reaches."""

import json
import sys
import time

import tensorflow as tf


def main(precision: str, softmax_words: int) -> None:
    size = 2048
    matrix = tf.cast(tf.random.normal([size, size]), precision)
    seconds = []
    for _ in range(12):
        start = time.perf_counter()
        tf.matmul(matrix, matrix)
        seconds.append(time.perf_counter() - start)
    rate = 2 * size**3 / min(seconds)
    weights_used = 2 * 512 * 1024 + 256 * softmax_words  # by each token of a 2 x 256 LSTM
    # Two operations for each weight, in one product forward and two backward.
    print(json.dumps({"words_per_second": rate / (6 * weights_used), "gflops": rate / 1e9}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
