"""An argument parser with short errors, both spellings of each flag, and flags made from settings."""

import argparse
import os
from typing import Any, NoReturn

from word_rnn.messages import printable
from word_rnn.options import Option, options_of
from word_rnn.text.decoding import ENCODING


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.positionals: list[str] = []

    def error(self, message: str) -> NoReturn:
        self.exit(2, printable(f"error: {message}. See {self.prog} --help.\n"))

    def parse_args(self, args: Any = None, namespace: Any = None) -> Any:
        return super().parse_args([self._with_underscores(argument) for argument in args], namespace)

    def add_positional(self, name: str, help: str, **settings: Any) -> None:
        self.positionals.append(f"[{name.upper()}]" if "nargs" in settings else name.upper())
        self.add_argument(name, metavar=name.upper(), help=help, **settings)

    def add_save_dir(self) -> None:
        self.add_argument("--save_dir", default="save", help="a save folder, or one checkpoint in it (default: save)")

    def add_json(self) -> None:
        self.add_argument("--json", action="store_true", help="print JSON")

    def add_encoding(self) -> None:
        self.add_argument("--input_encoding", type=_encoding, help="the text's encoding, where it is not detected")

    def add_settings(self, settings: type) -> None:
        """Only flags that are given reach the command, so that it can tell them from defaults."""
        groups: dict[str, Any] = {}
        for option in options_of(settings).values():
            if option.group not in groups:
                groups[option.group] = self.add_argument_group(option.group)
            groups[option.group].add_argument(
                *option.flags, dest=option.name, default=argparse.SUPPRESS, **_details(option)
            )
            if option.default is True:
                groups[option.group].add_argument(
                    f"--no_{option.name}",
                    dest=option.name,
                    action="store_false",
                    default=argparse.SUPPRESS,
                    help="turn that off",
                )

    def _with_underscores(self, argument: str) -> str:
        name, equals, value = argument.partition("=")
        flag = "--" + name[2:].replace("-", "_")
        return flag + equals + value if name.startswith("--") and flag in self._option_string_actions else argument


def typed_text(argument: str) -> str:
    """Under a C locale, Python hands over the bytes of an argument undecoded."""
    try:
        return os.fsencode(argument).decode("utf-8")
    except UnicodeError:
        if any("\ud800" <= character <= "\udfff" for character in argument):
            raise argparse.ArgumentTypeError("it is not valid UTF-8") from None
        return argument


def _details(option: Option) -> dict[str, Any]:
    shown = "on" if option.default is True else option.default
    default = (
        "" if option.default is None or option.default is False or option.default == "" else f" (default: {shown})"
    )
    help = option.help.replace("%", "%%") + default
    if option.kind is bool:
        return {"action": "store_true", "help": help}
    choices = option.check.choices if option.check else ()
    metavar = "{" + ",".join(map(str, choices)) + "}" if choices else {int: "N", float: "X"}.get(option.kind, "TEXT")
    return {"type": typed_text if option.name == "prime" else option.kind, "metavar": metavar, "help": help}


def _encoding(name: str) -> str:
    if not ENCODING.allows(name):
        raise argparse.ArgumentTypeError(f"it must be {ENCODING.wording}")
    return name
