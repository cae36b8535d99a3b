"""Measures word_rnn and its peers in turns. Run: python -m benchmarks --help"""
