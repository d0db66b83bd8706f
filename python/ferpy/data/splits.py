"""A data set's own parts, for training, validation and test."""

import re
from pathlib import PurePath

TRAIN, VALIDATION, TEST = "train", "validation", "test"
HEADINGS = ("split", "usage", "subset", "partition", "set")

_NAME = re.compile(
    r"(data|dataset|images?|imgs?|faces|photos)?"
    r"((?P<train>train(ing)?(val)?)"
    r"|(?P<validation>val(id(ation|ate)?)?|dev(el(opment)?)?|publictest)"
    r"|(?P<test>(private|final)?test(s|ing)?|eval(uation)?|h[oe]ldout))"
    r"(set|data|dataset|split|images?|imgs?|faces|photos|dir|folder)?\d*"
)


def split_named(name: str) -> str | None:
    """The part that a folder or a cell names, as "Training", "val_set" and "PrivateTest" do."""
    match = _NAME.fullmatch(re.sub(r"[\W_]+", "", name.casefold()))
    return next(part for part in (TRAIN, VALIDATION, TEST) if match[part]) if match else None


def split_of_path(path: str) -> str | None:
    """The part that the innermost such folder of a relative path names."""
    return next(filter(None, map(split_named, PurePath(path).parts[-2::-1])), None)
