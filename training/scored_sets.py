"""The sets that are only measured on. Each has a half for choosing settings, and one to report."""

import csv
import zipfile
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from training.data import Scene, load_scenes, read_bgr, shared_folder
from training.sets import fairface_rows, set_folder

TAIWANESE_LABELS = dict(
    zip("abcdefg", "neutral happiness sadness anger disgust fear surprise".split(), strict=True)
)


class Posed(NamedTuple):
    path: Path
    label: str
    person: int
    units: tuple[str, ...] = ()  # that FACS coders marked

    def bgr(self) -> np.ndarray:
        return read_bgr(self.path)


def shared_table(*parts: str) -> list[dict[str, str]]:
    with open(shared_folder().joinpath("data", *parts), newline="") as file:
        return list(csv.DictReader(file))


def half(photos: list[Posed], choosing: bool) -> list[Posed]:
    """Odd-numbered people choose, and even-numbered ones are reported."""
    return [photo for photo in photos if photo.person % 2 == choosing]


def ck_plus() -> list[Posed]:
    """The last frame of each labelled sequence."""
    photos, paths = [], sorted(set_folder("ckplus").rglob("*.png"))
    for row in shared_table("action-units", "ckplus_presence.csv"):
        last = max(path for path in paths if path.name.startswith(row["sequence"]))
        units = tuple(f"AU{int(number):02}" for number in row["action_units"].split())
        photos.append(Posed(last, row["emotion"], int(row["subject"][1:]), units))
    return photos


def taiwanese() -> list[Posed]:
    paths = sorted(set_folder("taiwanese").glob("???1[a-g]*.jpg"))
    return [Posed(path, TAIWANESE_LABELS[path.name[4]], int(path.name[:2])) for path in paths]


def london(view: str = "front") -> list[Posed]:
    """`view` is "front", "3quarter" or "profile"."""
    photos = []
    for label, name in (("neutral", "neutral"), ("happiness", "smiling")):
        if view == "front":
            paths = (shared_folder() / "data" / "london" / label).glob("*.jpg")
        else:
            paths = set_folder("london-views").glob(f"{name}_*_{view}/*.jpg")
        photos += [Posed(path, label, int(path.name[:3])) for path in sorted(paths)]
    return photos


def london_subjects() -> dict[int, dict[str, str]]:
    return {int(row["face_id"]): row for row in shared_table("london", "subjects.csv")}


def london_landmarks() -> dict[str, np.ndarray]:
    """(189, 2) for each neutral photo's name."""
    rows = shared_table("london", "landmarks.csv")
    return {
        Path(row.pop("image")).name: np.array([*row.values()], float).reshape(-1, 2) for row in rows
    }


def genki(choosing: bool) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each photo, and its yaw, pitch and roll."""
    rows, photos = shared_table("genki", "labels.csv"), []
    with zipfile.ZipFile(shared_folder() / "data" / "genki" / "photos.zip") as archive:
        for row in rows[:500] if choosing else rows[500:]:
            bgr = cv2.imdecode(
                np.frombuffer(archive.read(row["image"]), np.uint8), cv2.IMREAD_COLOR
            )
            photos.append(
                (np.asarray(bgr), np.array([row[a] for a in ("yaw", "pitch", "roll")], float))
            )
    return photos


def fairface(choosing: bool) -> list[dict[str, str]]:
    """Rows of `val`: a fifth chooses."""
    rows = fairface_rows("val")
    return [row for index, row in enumerate(rows) if (index % 5 == 0) == choosing]


def scenes(choosing: bool) -> list[Scene]:
    """Every other validation photo, without the FairFace crops."""
    return [s for s in load_scenes("valid") if s.source != "fairface"][1 - choosing :: 2]
