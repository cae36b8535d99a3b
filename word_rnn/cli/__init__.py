"""The commands. Each file parses, calls and prints."""
