"""Labels: the codes and file names of public data sets, and the ways that people spell them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ferpy.data.tables import number, read_lines


def _numbered(names: str, first: int = 0) -> dict[str, str]:
    return {str(code): name for code, name in enumerate(names.split(), first)}


CK_PLUS = _numbered("neutral anger contempt disgust fear happiness sadness surprise")
FER2013 = _numbered("anger disgust fear happiness sadness surprise neutral")
RAF_DB = _numbered("surprise fear disgust happiness sadness anger neutral", first=1)
_INITIALS = {name[:2].upper(): name for name in FER2013.values()}
JAFFE = _INITIALS
KDEF = {"AF" if code == "FE" else code: name for code, name in _INITIALS.items()}

CK_PLUS_NAME = re.compile(r"(?P<person>S\d{3})_(?P<sequence>\d{3})_(?P<frame>\d{8})", re.I)
JAFFE_NAME = re.compile(r"(?P<person>[A-Z]{2})[.-](?P<label>[A-Z]{2})\d\.\d+\.", re.I)
KDEF_NAME = re.compile(r"[AB](?P<person>[FM]\d\d)(?P<label>[A-Z]{2})(S|[HF][LR])\.", re.I)

LABEL_HEADINGS = ("label", "expression", "emotion", "class", "labels", "category")
PATH_HEADINGS = tuple("path file image filename file_name filepath file_path image_path".split())

_OTHER_NAMES = {
    "neutral": "neutrality",
    "happiness": "happy smile smiles smiling joy",
    "surprise": "surprised",
    "sadness": "sad",
    "anger": "angry",
    "disgust": "disgusted",
    "fear": "fearful afraid scared",
    "contempt": "contemptuous",
}
_EXPRESSION_NAMED = {
    other: name for name, others in _OTHER_NAMES.items() for other in [name, *others.split()]
}


def decode(codes: Mapping[str, str], code: str, place: str) -> str:
    """The label that `code` stands for. A code may be written as a float, or be the name itself."""
    if code.casefold() in codes.values():
        return code.casefold()
    key = f"{number(code, place):g}" if code[:1].isdigit() else code.upper()
    if key not in codes:
        known = ", ".join(f"{code} {name}" for code, name in codes.items())
        raise ValueError(f"{place}: unknown label {code[:40]!r}; correct it to one of {known}")
    return codes[key]


def ck_plus_label(path: Path) -> str:
    return decode(CK_PLUS, "".join(read_lines(path)).strip(), str(path))


def tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).replace("\0", " ").split())


def _key(name: str) -> str:
    return tidy(name).casefold().rstrip(".")


def one_spelling(names: Iterable[str]) -> list[str]:
    """Names that differ only in case, spacing or a full stop, all spelled as most of them are."""
    names = [tidy(name) for name in names]
    usual: dict[str, str] = {}
    for name, _ in Counter(names).most_common():
        usual.setdefault(_key(name), name)
    return [usual[_key(name)] for name in names]


def expression_named(name: str) -> str | None:
    """The built-in network's word for a label such as "Happy" or "angry"."""
    return _EXPRESSION_NAMED.get(_key(name))


def matching(names: Iterable[str], known: Sequence[str]) -> dict[str, str]:
    """Those of `names` that are one of `known`, however spelled, each with its spelling there."""
    spelled = {_key(name): name for name in known}
    meant = {expression_named(name) or "": name for name in known if expression_named(name)}
    found = {
        name: spelled.get(_key(name)) or meant.get(expression_named(name) or "") for name in names
    }
    return {name: match for name, match in found.items() if match}
