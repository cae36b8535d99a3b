import sys

from word_rnn.cli.main import main

sys.exit(main())
