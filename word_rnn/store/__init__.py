"""Models on disk: our checkpoints, the folder that holds them, and the original's folders."""
