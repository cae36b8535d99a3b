"""An argument parser with a help that fits one screen, short errors, both spellings, and flags made from settings."""

import argparse
import os
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any, NoReturn

from word_rnn.bases import base_file
from word_rnn.errors import WordRnnError
from word_rnn.messages import printable
from word_rnn.options import Option, options_of
from word_rnn.use_settings import UseSettings

HELP_WIDTH = 79
_HELP_COLUMN = 22
_METAVARS = {int: "N", float: "X", str: "TEXT", tuple: "WORD"}
# The other options are paths or names, which must keep their bytes.
_TYPED_TEXT = ("prime", "stop", "ban", "candidates", "column", "context", "order", "against")

# Scripts may abbreviate a flag, as in `--no` for `--no_repeat_ngram`. A flag of a later release must not spoil that.
_SECOND_FLAGS = (
    *("--help_all", "--mix", "--column", "--layout", "--raw", "--lowercase", "--strip_punctuation", "--run_name"),
    *("--sentences", "--stop", "--min_chars", "--max_chars", "--unique", "--ban", "--no_echo"),
    *("--unknown", "--context", "--order", "--against", "--per_written_word", "--no_line_end"),
)
_THIRD_FLAGS = ("--base", "--kernels", "--contains", "--ends_with", "--complete")
_RELEASE_OF_FLAG = dict.fromkeys(_SECOND_FLAGS, 2) | dict.fromkeys(_THIRD_FLAGS, 3)


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, summary: str, examples: Mapping[str, str], main_flags: Collection[str] = ()) -> None:
        """`examples` are commands with their meanings. `--help` lists the `main_flags`, or without them all."""
        super().__init__(prog, usage=f"{prog} [options]", description=summary)
        self._examples = examples
        self._main_flags = main_flags
        self.add_argument(
            "--help_all", action=_PrintFullHelp, nargs=0, default=argparse.SUPPRESS, help="list all flags"
        )

    def format_help(self) -> str:
        width = max(map(len, self._examples))
        examples = "".join(f"  {command:<{width}}  # {meaning}\n" for command, meaning in self._examples.items())
        shown = [action for action in self._actions if self._is_main(action)]
        table = argparse.HelpFormatter(self.prog, max_help_position=_HELP_COLUMN, width=HELP_WIDTH)
        table.start_section(None)
        table.add_arguments(sorted(shown, key=lambda action: (bool(action.option_strings), action.dest == "help_all")))
        table.end_section()
        return f"Examples:\n{examples}\n{self.description}\nUsage: {self.usage}\n\n{table.format_help()}"

    def error(self, message: str) -> NoReturn:
        self.exit(2, printable(f"error: {message}. See {self.prog} --help.\n"))

    def parse_args(self, args: Any = None, namespace: Any = None) -> Any:
        end = args.index("--") if "--" in args else len(args)  # what follows is text, even if it looks like a flag
        return super().parse_args([*map(self._spelled_out, args[:end]), *args[end:]], namespace)

    def add_positional(self, name: str, help: str, **settings: Any) -> None:
        shown = f"[{name.upper()}]" if "nargs" in settings else name.upper()
        self.usage = f"{self.usage} {shown}"
        self.add_argument(name, metavar=name.upper(), help=help, **settings)

    def add_model(self) -> None:
        """A base is a model file like any other, so both flags give the command a `save_dir`."""
        either = self.add_mutually_exclusive_group()
        help = "a save folder, one checkpoint in it, or a model's .zip (default: save)"
        either.add_argument("--save_dir", default="save", metavar="PATH", help=help)
        help = "the model that ships with word_rnn, instead"
        either.add_argument("--base", dest="save_dir", type=base_file, metavar="{english}", help=help)

    def add_options(self, *names: str) -> None:
        """These of the options in `use_settings.py`."""
        for name in names:
            option = options_of(UseSettings)[name]
            self.add_argument(*option.flags, default=option.default, help=_help(option), **_value_settings(option))

    def add_settings(self, settings: type) -> None:
        """Only flags that are given reach the command, so that it can tell them from defaults."""
        groups: dict[str, Any] = {}
        for option in options_of(settings).values():
            if option.group not in groups:
                groups[option.group] = self.add_argument_group(option.group)
            add_flag = partial(groups[option.group].add_argument, dest=option.name, default=argparse.SUPPRESS)
            add_flag(*option.flags, help=_help(option), **_value_settings(option))
            if option.default is True:
                add_flag(f"--no_{option.name}", action="store_false", help="turn that off")

    def _is_main(self, action: argparse.Action) -> bool:
        if not self._main_flags:
            return action.dest not in ("help", "help_all")
        return not action.option_strings or action.option_strings[0] in (*self._main_flags, "--help_all")

    def _spelled_out(self, argument: str) -> str:
        """`--save-dir` becomes `--save_dir`, and an abbreviation becomes the older flag that it stands for."""
        if not argument.startswith("--"):
            return argument
        name, equals, value = argument.partition("=")
        flag = "--" + name[2:].replace("-", "_")
        if flag in self._option_string_actions:
            return flag + equals + value
        matches = [known for known in self._option_string_actions if known.startswith(flag)]
        releases = {known: _RELEASE_OF_FLAG.get(known, 1) for known in matches}
        oldest = [known for known in matches if releases[known] == min(releases.values())]
        return oldest[0] + equals + value if len(oldest) == 1 else argument


class _PrintFullHelp(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(argparse.ArgumentParser.format_help(parser), end="")
        parser.exit()


def the_one_path(paths: list[str], options: Mapping[str, Any]) -> dict[str, Any]:
    """The option `data_dir`, if it was given by place."""
    if len(paths) > 1:
        raise WordRnnError(f"Give one path, not {len(paths)}. Put the files in a folder, and give that.")
    if paths and "data_dir" in options:
        raise WordRnnError(f"The text is given twice: as {paths[0]}, and by --data_dir. Leave one out.")
    return {"data_dir": paths[0]} if paths else {}


def typed_text(argument: str) -> str:
    """Under a C locale, Python hands over the bytes of an argument undecoded."""
    try:
        return os.fsencode(argument).decode("utf-8")
    except UnicodeError:
        if any("\ud800" <= character <= "\udfff" for character in argument):
            raise argparse.ArgumentTypeError("it is not valid UTF-8") from None
        return argument


def _help(option: Option) -> str:
    help = option.help.replace("%", "%%")
    if option.default is True:
        return f"{help} (default: on)"
    if option.kind is bool or option.default in (None, "", ()):
        return help
    return f"{help} (default: {option.default})"


def _value_settings(option: Option) -> dict[str, Any]:
    if option.kind is bool:
        return {"action": "store_true"}
    settings: dict[str, Any] = {"type": option.kind, "metavar": option.value or _METAVARS[option.kind]}
    if option.kind is tuple:
        settings.update(type=str, nargs="+", action="extend")
    if option.name in _TYPED_TEXT:
        settings["type"] = typed_text
    if option.check and option.check.choices:
        settings["metavar"] = "{" + ",".join(map(str, option.check.choices)) + "}"
    return settings
