"""Who is in a picture, as far as its name or its table says."""

import re
from collections.abc import Iterable

from ferpy.data.labels import CK_PLUS_NAME, JAFFE_NAME, KDEF_NAME, tidy
from ferpy.data.tables import is_missing

# In order of preference: "identity" may be a program's guess.
HEADINGS = tuple("person subject participant person_id subject_id participant_id identity".split())


def in_file_name(name: str) -> str | None:
    """The person, if this is a file name from CK+, JAFFE or KDEF."""
    match = CK_PLUS_NAME.match(name) or JAFFE_NAME.match(name) or KDEF_NAME.match(name)
    return match["person"].upper() if match else None


def in_cell(text: str) -> str | None:
    return None if is_missing(text) or text.casefold() in ("none", "unknown") else text


def by_pattern(pattern: str, *paths: str) -> str:
    """The pattern's first group, or else all that it matches, in the first path that it fits."""
    try:
        match = next(filter(None, (re.search(pattern, path) for path in paths)), None)
    except re.error as error:
        raise ValueError(
            f"the person pattern {pattern!r} is not a regular expression: {error}"
        ) from None
    if match is None:
        raise ValueError(f"{paths[0]}: the person pattern {pattern!r} does not match it")
    return match[min(1, match.re.groups)]


def one_name_each(people: Iterable[str | None]) -> list[str | None]:
    """People's names in one case, and their numbers without the zeros that spreadsheets drop."""
    names = (tidy(person or "").upper() for person in people)
    return [re.sub(r"^0*(\d+)(\.0+)?$", r"\1", name) or None for name in names]
