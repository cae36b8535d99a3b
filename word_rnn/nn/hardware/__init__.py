"""What the network runs on: the machine, its devices, and other workers."""
