"""Recognises and reads the layouts in which labelled faces come."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from ferpy.collection.inputs import is_photo, walk
from ferpy.data import labels
from ferpy.data.dataset import Dataset, Sample
from ferpy.data.fer2013 import is_fer2013, read_fer2013
from ferpy.data.tables import Table, read_lines

_PATH_HEADINGS = (
    "path",
    "file",
    "image",
    "filename",
    "file_name",
    "filepath",
    "file_path",
    "image_path",
)
_SPLIT_FOLDERS = {"train", "training", "test", "testing", "val", "valid", "validation"}
_RAF_LIST = "list_patition_label.txt"  # sic


def read_dataset(path: str | os.PathLike[str], person: str | None = None) -> Dataset:
    """Read a folder per label, a CSV of paths, FER2013, FER+, CK+, JAFFE, KDEF or RAF-DB.

    `person` is a regular expression that finds the person in each file's path below `path`: its
    first group, or else all that it matches.
    """
    path = Path(path)
    path.stat()  # a missing path is the usual OSError
    dataset = _read_folder(path) if path.is_dir() else _read_file(path)
    if not dataset.samples:
        reason = (
            "; the first was skipped: {}: {}".format(*dataset.skipped[0]) if dataset.skipped else ""
        )
        raise ValueError(
            f"{path}: has no labelled image; put photos in one folder for each label{reason}"
        )
    samples = dataset.samples
    people = labels.one_name_each(_match(person, s.name) if person else s.person for s in samples)
    names = labels.one_spelling(sample.label for sample in samples)
    dataset.samples = [
        sample._replace(label=name, person=who)
        for sample, name, who in zip(samples, names, people, strict=True)
    ]
    return dataset


def _match(pattern: str, name: str) -> str:
    try:
        match = re.search(pattern, name)
    except re.error as error:
        raise ValueError(
            f"the person pattern {pattern!r} is not a regular expression: {error}"
        ) from None
    if match is None:
        raise ValueError(f"{name}: the person pattern {pattern!r} does not match it")
    return match[min(1, match.re.groups)]


def _read_file(path: Path) -> Dataset:
    if path.name.lower() == _RAF_LIST:
        root = path.resolve().parent
        return _read_folder(root.parent if root.name.lower() == "emolabel" else root)

    def is_header(headings: list[str]) -> bool:
        has = set(headings).intersection
        return is_fer2013(headings) or bool(has(_PATH_HEADINGS) and has(labels.LABEL_HEADINGS))

    table = Table(
        path, is_header, "'path' and 'label' columns, or FER2013's 'emotion' and 'pixels'"
    )
    return read_fer2013(table) if is_fer2013(table.headings) else _read_list(table)


def _read_list(table: Table) -> Dataset:
    dataset = Dataset("CSV", [])
    columns = [
        table.column(*names)
        for names in (_PATH_HEADINGS, labels.LABEL_HEADINGS, labels.PERSON_HEADINGS)
    ]
    for place, cells in table.rows():
        name, label, person = (cells[column] if column else "" for column in columns)
        image = table.path.parent / name
        if not os.path.exists(image):  # perhaps written on Windows
            image = table.path.parent / name.replace("\\", "/")
        if name and label:
            dataset.samples.append(
                Sample(name, image, label, person or labels.person_in(image.name))
            )
        else:
            dataset.skipped.append((f"{place} {name}".strip(), "no label" if name else "no path"))
    return dataset


def _read_folder(root: Path) -> Dataset:
    files = {os.path.relpath(file, root): Path(file) for file in walk(str(root))}
    photos = {name: file for name, file in files.items() if is_photo(name)}
    named = {file.name.lower(): file for file in files.values()}
    if _RAF_LIST in named:
        return _read_raf_db(named[_RAF_LIST], photos)
    if emotions := [file for name, file in named.items() if name.endswith("_emotion.txt")]:
        return _read_ck_plus(emotions, photos)
    for layout, pattern, codes in (
        ("JAFFE", labels.JAFFE_NAME, labels.JAFFE),
        ("KDEF", labels.KDEF_NAME, labels.KDEF),
    ):
        if 2 * sum(bool(pattern.match(file.name)) for file in photos.values()) > len(photos):
            return _read_coded_names(layout, pattern, codes, photos)
    if "fer2013.csv" in named:
        return _read_file(named["fer2013.csv"])
    return _read_label_folders(files)


def _read_label_folders(files: Mapping[str, Path]) -> Dataset:
    dataset = Dataset("folders", [])
    for name, file in files.items():
        folders = Path(name).parts[:-1]
        if len(folders) > 1 and folders[0].lower() in _SPLIT_FOLDERS:
            folders = folders[1:]
        if folders and is_photo(name):
            dataset.samples.append(Sample(name, file, folders[0], labels.person_in(file.name)))
        elif folders or is_photo(name):
            dataset.skipped.append((name, "not a photo" if folders else "not in a label's folder"))
    return dataset


def _read_coded_names(
    layout: str, pattern: re.Pattern[str], codes: Mapping[str, str], photos: Mapping[str, Path]
) -> Dataset:
    dataset = Dataset(layout, [])
    for name, file in photos.items():
        if match := pattern.match(file.name):
            dataset.samples.append(
                Sample(name, file, labels.decode(codes, match["label"], name), match["person"])
            )
        else:
            dataset.skipped.append((name, f"not named as in {layout}"))
    return dataset


def _read_ck_plus(emotion_files: list[Path], photos: Mapping[str, Path]) -> Dataset:
    """The last frame of each labelled sequence, and one neutral first frame for each person."""
    dataset, has_neutral = Dataset("CK+", []), set()
    emotions = {file.name[:8].upper(): file for file in emotion_files}
    sequences = defaultdict(list)
    for name, file in sorted(photos.items(), key=lambda item: item[1].name.upper()):
        if match := labels.CK_PLUS_NAME.match(file.name):
            sequences[file.name[:8].upper()].append((int(match["frame"]), name, file))
        else:
            dataset.skipped.append((name, "not named as in CK+"))
    for sequence, frames in sequences.items():
        person = sequence[:4]
        if sequence not in emotions:
            dataset.skipped.append((sequence, "no label"))
            continue
        emotion = emotions.pop(sequence)
        peak = [frame for frame in frames if frame[2].stem.upper() == emotion.name[:17].upper()]
        if frames[0][0] == 1 and frames[0] not in peak and person not in has_neutral:
            has_neutral.add(person)
            dataset.samples.append(Sample(*frames[0][1:], "neutral", person))
        if peak:
            dataset.samples.append(Sample(*peak[0][1:], labels.ck_plus_label(emotion), person))
        else:
            emotions[sequence] = emotion
    dataset.skipped += [(file.name, "its image is missing") for file in emotions.values()]
    return dataset


def _read_raf_db(listing: Path, photos: Mapping[str, Path]) -> Dataset:
    """The original photos where they are there, so that faces are framed as for any other photo."""
    dataset, by_stem = (
        Dataset("RAF-DB", []),
        {file.stem.lower(): name for name, file in photos.items()},
    )
    for number, line in enumerate(read_lines(listing), 1):
        if not line.strip():
            continue
        file, _, code = " ".join(line.split()).partition(" ")
        label, stem = (
            labels.decode(labels.RAF_DB, code, f"{listing}, line {number}"),
            Path(file).stem.lower(),
        )
        if name := by_stem.get(stem) or by_stem.get(f"{stem}_aligned"):
            dataset.samples.append(Sample(name, photos[name], label, cropped=stem not in by_stem))
        else:
            dataset.skipped.append((file, "its image is missing"))
    return dataset
