"""The same program as `word-rnn train`. Run it with --help."""

import sys

from word_rnn.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
