"""Tells by their names which files are for training, which for validation and which for testing."""

import os
import re
from collections import defaultdict
from pathlib import Path

_INPUT = re.compile(r"(?i)input\.txt(\.gz|\.bz2|\.xz)?")
_SPLIT_NAME = re.compile(
    r"(?i)(?P<before>|.*[._ -])(?P<role>train(ing)?|val(id|idation)?|dev|test(ing)?)\d*(?P<after>|[_ -][^.]*)"
    r"(\.(txt|text|tokens|raw|csv|tsv|json|jsonl|ndjson))*(\.gz|\.bz2|\.xz)?"
)


def named_splits(files: list[Path]) -> tuple[list[Path], list[Path], list[Path]]:
    """The files whose names, or whose folder's, say which split they are. A title such as "Night Train" does not."""
    top = Path(os.path.commonpath([path.parent for path in files] or [Path()]))
    families: dict[str, dict[Path, str]] = defaultdict(dict)  # wiki.train.txt and wiki.test.txt are of "wiki.*"
    for path in files:
        if name := _SPLIT_NAME.fullmatch(path.relative_to(top).parts[0]):
            family = name["before"] + "*" + re.sub(r"[_ -](\d+|of)\b", "", name["after"])
            families[family.lower()][path] = name["role"].lower()
    roles = {path: role for path, role in families["*"].items() if path.parent == top and "train" not in role}
    for family, members in families.items():
        words = set(members.values())
        has_partner = bool(words & {"train", "training"}) and bool(words - {"train", "training"})
        # "training", "dev" and "test" are everyday words, so on their own they must be all that there is.
        is_plain = bool(words & {"train", "valid", "validation"}) or len(members) == len(files)
        is_dotted = family.endswith(".*") and all(f".{role}" in str(path) for path, role in members.items())
        if (has_partner and is_plain) or is_dotted:
            roles |= members

    def named(*words: str) -> list[Path]:
        return [path for path in files if roles.get(path) in words]

    train = named("train", "training") or [path for path in files if path.parent == top and _INPUT.fullmatch(path.name)]
    if not train:  # among many texts only the plainest names mark a split, and "test" needs a partner
        plainest = r"valid|test\." if len(roles) > 1 or len(files) == 2 else "valid"
        roles = {path: role for path, role in roles.items() if re.match(plainest, path.name.lower())}
    return train, named("valid", "validation", "val", "dev"), named("test", "testing")
