"""The programs that we are measured against. Each prints one JSON object."""
