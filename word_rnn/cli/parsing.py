"""An argument parser with a help that fits one screen, short errors, both spellings, and flags made from settings."""

import argparse
import os
from functools import partial
from typing import Any, NoReturn

from word_rnn.messages import printable
from word_rnn.options import Option, options_of
from word_rnn.store.loading import base_file
from word_rnn.use_settings import UseSettings

HELP_WIDTH = 79
_HELP_COLUMN = 22
_METAVARS = {int: "N", float: "X", str: "TEXT", tuple: "WORD", list: "PATH"}
# The other options are paths or names, which must keep their bytes.
_TYPED_TEXT = ("prime", "stop", "contains", "ends_with", "ban", "candidates", "label")
_TYPED_COLUMNS = ("column", "context", "order", "against", "label_by")


class _Once(argparse.Action):
    """Stores a flag's value. A second value is refused, since one of the two would be dropped unseen."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        value = self.const if self.nargs == 0 else value
        if self.dest in parser.values_given and parser.values_given[self.dest] != value:
            parser.error(f"{flag} is given twice, and takes only one value")
        parser.values_given[self.dest] = value
        setattr(namespace, self.dest, value)


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, summary: str) -> None:
        super().__init__(prog, usage=f"{prog} [options]", description=summary)
        self.main_flags: tuple[str, ...] = ()  # those that `--help` lists; without any, it lists all
        self._examples: dict[str, str] = {}
        self._given: list[str] = []
        self.values_given: dict[str, Any] = {}
        self.register("action", None, _Once)  # the action of every flag that names no other
        self.add_argument("--help_all", action="help", help="list all flags")

    def format_help(self) -> str:
        if "--help_all" in self._given:
            return super().format_help()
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
        self._given = [self._with_underscores(argument) for argument in args[:end]]
        parsed, unread = self.parse_known_args([*self._given, *args[end:]], namespace)
        if unread:
            is_a_flag = unread[0].startswith("-")
            cure = "" if is_a_flag else ". Put quotes around a text that has spaces, and --save_dir before a model"
            self.error(f"unrecognized arguments: {' '.join(unread)}{cure}")
        return parsed

    def add_example(self, command: str, meaning: str) -> None:
        self._examples[command] = meaning

    def add_positional(self, name: str, help: str, **settings: Any) -> None:
        shown = f"[{name.upper()}]" if "nargs" in settings else name.upper()
        self.usage = f"{self.usage} {shown}"
        self.add_argument(name, metavar=name.upper(), help=help, **settings)

    def add_model(self, *options: str) -> None:
        """The flags that name a model, and then these of the options in `use_settings.py`."""
        either = self.add_mutually_exclusive_group()  # a base is a model file like any other, so both set `save_dir`
        help = "a save folder, one checkpoint in it, or a model's .zip (default: save)"
        either.add_argument("--save_dir", default="save", metavar="PATH", help=help)
        help = "the model that ships with word_rnn, instead"
        either.add_argument("--base", dest="save_dir", type=base_file, metavar="{english}", help=help)
        for name in options:
            option = options_of(UseSettings)[name]
            _add_flag(self, option, option.default)

    def add_settings(self, settings: type) -> None:
        """Only flags that are given reach the command, so that it can tell them from defaults."""
        groups: dict[str, Any] = {}
        for option in options_of(settings).values():
            if option.group not in groups:
                groups[option.group] = self.add_argument_group(option.group)
            _add_flag(groups[option.group], option, argparse.SUPPRESS)

    def _is_main(self, action: argparse.Action) -> bool:
        if not self.main_flags:
            return action.dest not in ("help", "help_all")
        return not action.option_strings or action.option_strings[0] in (*self.main_flags, "--help_all")

    def _with_underscores(self, argument: str) -> str:
        """`--save-dir` becomes `--save_dir`."""
        name, equals, value = argument.partition("=")
        flag = name[:2] + name[2:].replace("-", "_")
        is_flag = any(known.startswith(flag) for known in self._option_string_actions)
        return flag + equals + value if is_flag else argument


def typed_text(argument: str) -> str:
    """Under a C locale, Python hands over the bytes of an argument undecoded."""
    try:
        return os.fsencode(argument).decode("utf-8")
    except UnicodeError:
        if any("\ud800" <= character <= "\udfff" for character in argument):
            raise argparse.ArgumentTypeError("it is not valid UTF-8") from None
        return argument


def _add_flag(group: Any, option: Option, default: Any) -> None:
    add = partial(group.add_argument, dest=option.name, default=default)
    help = option.help.replace("%", "%%")
    if option.default is True:
        add(*option.flags, nargs=0, const=True, help=f"{help} (default: on)")
        add(f"--no_{option.name}", nargs=0, const=False, help="turn that off")
    elif option.kind is bool:
        add(*option.flags, action="store_true", help=help)
    else:
        value: dict[str, Any] = {"type": option.kind, "metavar": option.value or _METAVARS[option.kind]}
        if value["metavar"] == "WORD":  # words may follow one flag, while a text or a path needs its own
            value.update(type=str, nargs="+", action="extend")
        elif option.kind in (tuple, list):
            value.update(type=str, action="append")
        if option.name in _TYPED_TEXT + _TYPED_COLUMNS:
            value["type"] = typed_text
        if option.check and option.check.choices:
            value["metavar"] = "{" + ",".join(map(str, option.check.choices)) + "}"
        if option.default not in (None, "", ()):
            help += f" (default: {option.default})"
        add(*option.flags, help=help, **value)
