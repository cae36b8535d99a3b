"""How a model reads text. The rules are decided when it is first trained, and stored with it."""

from dataclasses import dataclass

BY_SPEAKER = "speaker"  # of --label_by, whose other values name a column
BY_FILE = "file"
LINE_BREAK = "\u2028"  # stands for a line break inside an item, since there a line end closes the item
UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"  # no spaces between words


@dataclass(frozen=True)
class ReadingRules:
    """The defaults take text as it stands."""

    records: bool = False  # tables and subtitles give their text, not their syntax
    column: str | None = None  # where a table has it; otherwise the obvious one
    clean: bool = False  # no Project Gutenberg licence, time stamps, markers or odd white space
    strip_markup: bool = False  # no _italics_, HTML entities or simple tags
    layout: str = "lines"  # or "prose", or "items", or "files", of which each is an item
    unwrap: str = "never"  # or "where wrapped", or "always"
    blank_lines_end_items: bool = False  # otherwise each line of a plain file is an item
    lowercase: bool = False
    strip_punctuation: bool = False
    label_by: str | None = None

    @property
    def has_items(self) -> bool:
        return self.layout in ("items", "files")

    @property
    def keeps_indentation(self) -> bool:
        return self.clean and self.layout != "prose"

    @property
    def leaves_lines_alone(self) -> bool:
        return not self.clean and self.layout == "lines"


AS_IT_STANDS = ReadingRules()
