"""Where faces' labels go, so that none hides a face or another label."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

Size = tuple[int, int]  # width, height

_FARTHEST = 3  # label heights between a face and its label


class Place(NamedTuple):
    wording: int  # which of the label's wordings fits
    left: int
    top: int


def place_labels(
    boxes: np.ndarray, wordings: Sequence[Sequence[Size]], picture: Size
) -> list[Place | None]:
    """A place for the label of each (x0, y0, x1, y1) box; None where there is no room at all.

    Each label has several `wordings`, the fullest first. Earlier boxes choose first.
    """
    taken = np.concatenate([boxes, np.zeros_like(boxes)])  # the faces, then their labels
    places: list[Place | None] = []
    for index, (box, sizes) in enumerate(zip(boxes, wordings, strict=True)):
        width, height = np.max(sizes, axis=0)
        reach = width + (_FARTHEST + 1) * height
        near = _overlaps(taken, box + np.array([-reach, -reach, reach, reach]))
        near[index] = False
        place = _first_free(box.tolist(), sizes, taken[near], picture)
        places.append(place)
        if place:
            width, height = sizes[place.wording]
            taken[len(boxes) + index] = *place[1:], place.left + width, place.top + height
    return places


def _first_free(
    box: list[int], sizes: Sequence[Size], taken: np.ndarray, picture: Size
) -> Place | None:
    for place in _candidates(box, sizes, picture):
        width, height = sizes[place.wording]
        right, bottom = place.left + width, place.top + height
        if min(place.left, place.top) < 0 or right > picture[0] or bottom > picture[1]:
            continue
        with_margin = (place.left - 1, place.top - 1, right + 1, bottom + 1)
        if not _overlaps(taken, np.array(with_margin)).any():
            return place
    return None


def _candidates(box: list[int], sizes: Sequence[Size], picture: Size) -> Iterator[Place]:
    """From best to worst: touching the face, further from it, and on its own forehead."""
    x0, y0, x1, y1 = box

    def lefts(width: int) -> list[int]:
        aligned = (x0, x1 - width, (x0 + x1 - width) // 2)
        return [max(0, min(left, picture[0] - width)) for left in aligned]

    for distance in range(_FARTHEST + 1):
        for wording, (width, height) in enumerate(sizes):
            gap = distance * height
            for top in y0 - height - gap, y1 + gap:
                yield from (Place(wording, left, top) for left in lefts(width))
            for top in y0, y1 - height:
                yield from (Place(wording, left, top) for left in (x1 + gap, x0 - width - gap))
    for wording, (width, _) in enumerate(sizes):
        yield from (Place(wording, left, max(0, y0)) for left in lefts(width))


def _overlaps(boxes: np.ndarray, box: np.ndarray) -> np.ndarray:
    along_x, along_y = ((boxes[:, :2] < box[2:]) & (boxes[:, 2:] > box[:2])).T
    return along_x & along_y
