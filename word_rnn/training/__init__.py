"""The one place that joins text, network, loop, reports and store into a run."""
