"""The codes and file names by which public data sets give labels and people."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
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
PERSON_HEADINGS = (
    "person",
    "subject",
    "participant",
    "identity",
    "person_id",
    "subject_id",
    "participant_id",
)


def decode(codes: Mapping[str, str], code: str, place: str) -> str:
    """The label that `code` stands for. A code may be written as a float, or be the name itself."""
    if code.casefold() in codes.values():
        return code.casefold()
    key = f"{number(code, place):g}" if code[:1].isdigit() else code.upper()
    if key not in codes:
        known = ", ".join(f"{code} {name}" for code, name in codes.items())
        raise ValueError(f"{place}: unknown label {code!r}; correct it to one of {known}")
    return codes[key]


def ck_plus_label(path: Path) -> str:
    return decode(CK_PLUS, "".join(read_lines(path)).strip(), str(path))


def person_in(name: str) -> str | None:
    """The person, if this is a file name from CK+, JAFFE or KDEF."""
    match = CK_PLUS_NAME.match(name) or JAFFE_NAME.match(name) or KDEF_NAME.match(name)
    return match["person"].upper() if match else None


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).split())


def one_spelling(names: Iterable[str]) -> list[str]:
    """Names that differ only in case, spacing or a full stop, all spelled as most of them are."""
    names = [_tidy(name) for name in names]
    usual: dict[str, str] = {}
    for name, _ in Counter(names).most_common():
        usual.setdefault(name.casefold().rstrip("."), name)
    return [usual[name.casefold().rstrip(".")] for name in names]


def one_name_each(people: Iterable[str | None]) -> list[str | None]:
    """People's names in one case, and their numbers without the zeros that spreadsheets drop."""
    names = (_tidy(person or "").upper() for person in people)
    return [re.sub(r"^0*(\d+)(\.0+)?$", r"\1", name) or None for name in names]
