"""The training and scoring data: FER+ crops and photos with labelled faces."""

import csv
import os
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ferpy.data.fer2013 import EXPRESSIONS, majority

LABELS = EXPRESSIONS
NEGATIVE = [LABELS.index(name) for name in ("sadness", "anger", "disgust", "fear", "contempt")]
OLDER_LABELS = ("anger", "disgust", "fear", "happiness", "sadness", "surprise", "neutral")
CROP_SIDE = 48
# Median landmarks of a FER+ crop, made symmetric. Pixel i covers [i, i + 1).
TEMPLATE = np.array([(15.25, 18.65), (32.75, 18.65), (24, 28.4), (16.8, 35.75), (31.2, 35.75)])
LANDMARK_NAMES = ("eye_l", "eye_r", "nose", "mouth_l", "mouth_r")


def shared_folder() -> Path:
    """The folder that holds `data/` and `peers/`: FERPY_SHARED, or `shared` beside the checkout."""
    return Path(os.environ.get("FERPY_SHARED", Path(__file__).resolve().parents[2] / "shared"))


def read_bgr(path: Path) -> np.ndarray:
    return np.asarray(cv2.imread(str(path)))


def decode_gray(encoded: bytes) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_GRAYSCALE))


@dataclass
class FerPlus:
    crops: np.ndarray  # (n, 48, 48) uint8
    shares: np.ndarray  # (n, 8): each label's share of the votes
    older: np.ndarray  # (n,): FER2013's own label, as a position in LABELS

    @property
    def labels(self) -> np.ndarray:
        return np.asarray(self.shares.argmax(1))


def load_ferplus(usage: str, majority_only: bool = True) -> FerPlus:
    """One split: by the FER+ authors' majority rule, or every face that has usable votes."""
    folder = shared_folder() / "data" / "ferplus"
    strips = [decode_gray((folder / f"pixels-{i}.png").read_bytes()) for i in range(4)]
    crops = np.concatenate(strips).reshape(-1, CROP_SIDE, CROP_SIDE)
    with open(folder / "fer2013new.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    votes = np.array([[float(row[name]) for name in (*LABELS, "unknown", "NF")] for row in rows])
    keep = np.array([row["Usage"] == usage and row["Image name"] != "" for row in rows])
    if majority_only:
        keep &= majority(votes) >= 0
    else:
        votes[votes == 1] = 0.5  # a lone vote is often a slip
        keep &= 2 * votes[:, : len(LABELS)].sum(1) > votes.sum(1)
    votes = votes[keep, : len(LABELS)]
    shares = (votes / votes.sum(1, keepdims=True)).astype(np.float32)
    positions = np.array([LABELS.index(name) for name in OLDER_LABELS])
    older = positions[np.loadtxt(folder / "fer2013_labels.txt", int)]
    return FerPlus(crops[keep], shares, older[keep])


@dataclass
class Scene:
    name: str
    source: str
    gray: np.ndarray
    boxes: np.ndarray  # (n, 4) x0, y0, x1, y1
    landmarks: np.ndarray  # (n, 5, 2), NaN where not labelled
    ignored: np.ndarray  # (n,) bool: neither a face nor background
    boxed_by_people: np.ndarray  # (n,) bool


def sizes_of(boxes: np.ndarray) -> np.ndarray:
    return np.asarray((boxes[..., 2:] - boxes[..., :2]).prod(-1) ** 0.5)


def overlaps(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Intersection over union of each box with each other."""
    a, b = boxes[:, None], others[None]
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides.clip(0).prod(-1)
    return np.asarray(shared / (sizes_of(a) ** 2 + sizes_of(b) ** 2 - shared))


def load_scenes(split: str, most: int | None = None) -> list[Scene]:
    """The photos of "train" or "valid"; with `most`, only that many of each archive."""
    folder = shared_folder() / "data" / "scenes"
    rows_of = defaultdict(list)
    with open(folder / "labels.csv", newline="") as file:
        for row in csv.DictReader(file):
            if row["split"] == split:
                rows_of[row["image"]].append(row)
    scenes = []
    for path in sorted(folder.glob("*.zip")):
        with zipfile.ZipFile(path) as archive:
            for name in sorted(rows_of.keys() & archive.namelist())[:most]:
                scenes.append(_scene(name, decode_gray(archive.read(name)), rows_of[name]))
    return scenes


def _scene(name: str, gray: np.ndarray, rows: list[dict[str, str]]) -> Scene:
    faces = [row for row in rows if row["x"]]
    boxes = np.array([[float(row[key]) for key in "xywh"] for row in faces]).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    points = [
        float(row[f"{point}_{axis}"] or "nan")
        for row in faces
        for point in LANDMARK_NAMES
        for axis in "xy"
    ]
    return Scene(
        name,
        rows[0]["source"],
        gray,
        boxes,
        np.array(points).reshape(-1, 5, 2),
        np.array([row["ignore"] == "1" for row in faces], bool),
        np.array([row["box_by"] == "human" for row in faces], bool),
    )
