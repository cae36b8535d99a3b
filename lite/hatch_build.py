"""Puts the package's one copy, from the folder above, into the light distribution."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

LICENCES = ("LICENSE", "CREDITS.md")


class IncludePackage(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        here = Path(self.root)
        source = here if (here / "PKG-INFO").exists() else here.parent  # an unpacked source archive has it all inside
        build_data["force_include"][str(source / "word_rnn")] = "word_rnn"
        for name in LICENCES:
            place = f"word_rnn/{name}" if self.target_name == "wheel" else name
            build_data["force_include"][str(source / name)] = place
