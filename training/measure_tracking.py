"""How often the tracker hands an id to another person, and how often it splits one person's."""

import argparse
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise

import cv2
import numpy as np

import fercore
import ferpy
from bench.tables import write_table
from training.data import shared_folder
from training.scored_sets import half, london

RATE = 30
PEOPLE_IN_VIDEOS = {
    "video_sad_to_happy.mp4": 1,
    "video_neutral_smile_neutral.mp4": 1,
    "video_two_people_head_tilt.mp4": 2,
    "video_three_people_walking.mp4": 3,
}


def _resized(gray: np.ndarray, factor: float) -> np.ndarray:
    return cv2.resize(gray, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


CHANGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "unchanged": lambda gray: gray,
    "half the size": lambda gray: _resized(gray, 0.5),
    "darker": lambda gray: (110 * (gray / 255) ** 1.5).astype(np.uint8),
    "brighter": lambda gray: cv2.convertScaleAbs(gray, alpha=1.5, beta=10),
}


@cache
def portraits(choosing: bool, label: str = "neutral") -> list[np.ndarray]:
    """London's, 270 pixels square, in the order of their people."""
    photos = [photo for photo in half(london(), choosing) if photo.label == label]
    return [_resized(cv2.cvtColor(photo.bgr(), cv2.COLOR_BGR2GRAY), 0.5) for photo in photos]


def _tracked(analyzer: ferpy.Analyzer, frames: Iterable[np.ndarray]) -> list[ferpy.Faces]:
    tracker = analyzer.tracker()
    return [tracker.update(frame, index / RATE) for index, frame in enumerate(frames)]


def share_kept(analyzer: ferpy.Analyzer, cuts: Iterable[tuple[np.ndarray, np.ndarray]]) -> float:
    """The share of cuts from one still picture to another that an id survives."""
    seen = (_tracked(analyzer, [first, first, second]) for first, second in cuts)
    return float(np.mean([frames[0][0].track_id in frames[-1].track_ids for frames in seen]))


def strangers(choosing: bool, steps: int = 6) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each person before each of the next few, who smile in every other case."""
    looks = portraits(choosing), portraits(choosing, "happiness")
    return [
        (first, looks[step % 2][(index + step) % len(looks[0])])
        for index, first in enumerate(looks[0])
        for step in range(1, steps + 1)
    ]


def _gallery(tiles: Sequence[np.ndarray]) -> np.ndarray:
    slots = np.zeros((25, *tiles[0].shape), np.uint8)
    slots[: len(tiles)] = tiles
    return np.vstack([np.hstack(list(row)) for row in np.split(slots, 5)])


def gallery_ids_passed_on(analyzer: ferpy.Analyzer, choosing: bool) -> int:
    """In a call of 25, the first leaves and the other tiles move up."""
    tiles = [_resized(portrait, 0.6) for portrait in portraits(choosing)[:25]]
    *_, before, after = _tracked(analyzer, [_gallery(tiles)] * 2 + [_gallery(tiles[1:])])

    def people(faces: ferpy.Faces, first: int) -> dict[int, int]:
        places = faces.landmarks[:, 2] // len(tiles[0]) @ (1, 5) + first
        return dict(zip(faces.track_ids.tolist(), places.tolist(), strict=True))

    owners = people(before, 0)
    return sum(owners.get(id_, person) != person for id_, person in people(after, 1).items())


def _walk(portrait: np.ndarray) -> list[np.ndarray]:
    """Out of a room, behind the frame of a door."""
    frames = []
    for left in range(40, 200, 8):
        room = np.full((180, 360), 235, np.uint8)
        room[20:155, left : left + 135] = _resized(portrait, 0.5)
        room[:, 200:] = 70
        frames.append(room)
    return frames


def door_ids_passed_on(analyzer: ferpy.Analyzer, choosing: bool) -> int:
    """Each person walks out of a door, and the next walks in at once."""
    passed = 0
    for out, back in pairwise(map(_walk, portraits(choosing))):
        ids = [set(faces.track_ids) for faces in _tracked(analyzer, out + back[::-1])]
        passed += bool(set().union(*ids[: len(out)]) & set().union(*ids[len(out) :]))
    return passed


def _video(name: str) -> Iterator[tuple[float, np.ndarray]]:
    capture = cv2.VideoCapture(str(shared_folder() / "data" / "media" / name))
    while (frame := capture.read()[1]) is not None:
        yield capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)


def ids_in_video(analyzer: ferpy.Analyzer, name: str, change: str) -> int:
    """With one of CHANGES made to its second half."""
    frames, tracker, ids = list(_video(name)), analyzer.tracker(), set[int]()
    for index, (seconds, gray) in enumerate(frames):
        shown = CHANGES[change](gray) if index >= len(frames) // 2 else gray
        ids.update(tracker.update(shown, seconds).track_ids.tolist())
    return len(ids)


def tracking_figures(analyzer: ferpy.Analyzer, choosing: bool = False) -> dict[str, str]:
    cuts, people = strangers(choosing), len(portraits(choosing))
    smiles = zip(portraits(choosing), portraits(choosing, "happiness"), strict=True)
    figures = {
        f"Cuts between two London people at which the id passes on, of {len(cuts)}": (
            f"{share_kept(analyzer, cuts):.1%}"
        ),
        f"Cuts to the same person smiling at which the id is kept, of {people}": (
            f"{share_kept(analyzer, smiles):.0%}"
        ),
        "Ids passed on when 24 tiles of a gallery move up": (
            f"{gallery_ids_passed_on(analyzer, choosing)}"
        ),
        f"Ids passed on at a door, of {people - 1}": f"{door_ids_passed_on(analyzer, choosing)}",
    }
    for change in CHANGES:
        ids = sum(ids_in_video(analyzer, name, change) for name in PEOPLE_IN_VIDEOS)
        title = f"Ids for the {sum(PEOPLE_IN_VIDEOS.values())} people of four videos"
        figures[f"{title}, {change} from midway"] = f"{ids}"
    return figures


def choose_least_likeness(model_file: bytes) -> float:
    """The lowest `likeness.least` at which it passes on no id between the people who choose."""
    tensors, cuts = fercore.unpack_model(model_file), strangers(True, steps=20)

    def mistakes(least: float) -> tuple[float, int]:
        analyzer = ferpy.Analyzer(fercore.pack_model(tensors | {"likeness.least": least}))
        return share_kept(analyzer, cuts), door_ids_passed_on(analyzer, True)

    low, high, without_likeness = 0.5, 1.0, mistakes(1.0)
    for _ in range(6):
        middle = (low + high) / 2
        too_many = np.greater(mistakes(middle), without_likeness).any()
        low, high = (middle, high) if too_many else (low, middle)
    return round(high, 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--choose", action="store_true", help="print the best likeness.least")
    if parser.parse_args().choose:
        print(choose_least_likeness(fercore.builtin_model_file()))
    else:
        write_table("tracking", ("Measure", "Result"), tracking_figures(ferpy.Analyzer()).items())


if __name__ == "__main__":
    main()
