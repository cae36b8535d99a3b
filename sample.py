"""The same program as `word-rnn sample`. Run it with --help."""

import sys

from word_rnn.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["sample", *sys.argv[1:]]))
