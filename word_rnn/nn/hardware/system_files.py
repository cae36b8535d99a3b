"""Reads the files in /proc and /sys."""

from pathlib import Path

ROOT = Path("/")


def system_lines(path: str | Path) -> list[str]:
    """Of a file in which Linux describes the machine. Other systems have none."""
    try:
        return (ROOT / path).read_text().splitlines()
    except OSError:
        return []
