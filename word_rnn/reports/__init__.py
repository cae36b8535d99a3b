"""Extensions that tell a person about a run: on the terminal, in files and in TensorBoard."""
