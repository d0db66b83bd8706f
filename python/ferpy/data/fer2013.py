"""FER2013's table of pixels, with the FER+ votes if they lie beside it."""

import numpy as np

from ferpy.data import labels
from ferpy.data.dataset import Dataset, Sample
from ferpy.data.splits import split_named
from ferpy.data.tables import Table, number

LAYOUTS = ("FER2013", "FER+")
_SIDE = 48
EXPRESSIONS = (
    "neutral",
    "happiness",
    "surprise",
    "sadness",
    "anger",
    "disgust",
    "fear",
    "contempt",
)
_VOTES = (*EXPRESSIONS, "unknown", "nf")


def is_fer2013(headings: list[str]) -> bool:
    return "emotion" in headings and "pixels" in headings


def majority(votes: np.ndarray) -> np.ndarray:
    """The FER+ authors' rule, for rows of ten counts: the winning label's index, or -1."""
    votes = np.where(votes == 1, 0, votes)
    winners = votes.argmax(-1)
    return np.where((2 * votes.max(-1) > votes.sum(-1)) & (winners < len(EXPRESSIONS)), winners, -1)


def read_fer2013(table: Table) -> Dataset:
    rows = list(table.rows())
    votes_path = next(
        (f for f in table.path.parent.iterdir() if f.name.lower() == "fer2013new.csv"), None
    )
    if votes_path:
        voted = Table(votes_path, set(_VOTES).issubset, "a column for each of FER+'s votes")
        names = [_voted_label(*row) for row in voted.rows()]
        if len(names) != len(rows):
            raise ValueError(
                f"{votes_path}: has {len(names)} rows for {len(rows)} images; they match by row, "
                "so use both files whole, or move this one away"
            )
    else:
        names = [labels.decode(labels.FER2013, cells["emotion"], place) for place, cells in rows]

    dataset = Dataset("FER+" if votes_path else "FER2013", [])
    for (place, cells), name in zip(rows, names, strict=True):
        if name is None:
            dataset.skipped.append((place, "no majority among the votes"))
        elif (pixels := _pixels(cells["pixels"])) is None:
            dataset.skipped.append((place, "not 2,304 values from 0 to 255"))
        else:
            split = split_named(cells.get("usage", ""))
            dataset.samples.append(Sample(place, pixels, name, cropped=True, split=split))
    return dataset


def _voted_label(place: str, cells: dict[str, str]) -> str | None:
    winner = int(majority(np.array([number(cells[name], place) for name in _VOTES])))
    return EXPRESSIONS[winner] if winner >= 0 and cells.get("image_name", "?") else None


def _pixels(text: str) -> np.ndarray | None:
    try:
        return np.array(text.split(), np.uint8).reshape(_SIDE, _SIDE)
    except ValueError, OverflowError:
        return None
