"""Recognises and reads the layouts in which labelled faces come."""

import os
from collections.abc import Mapping
from pathlib import Path

from ferpy.data import labels, people, public_sets, splits
from ferpy.data.dataset import Dataset, Sample
from ferpy.data.fer2013 import is_fer2013, read_fer2013
from ferpy.data.folders import files_below, label_folders
from ferpy.data.tables import Table, is_missing
from ferpy.kinds import kind_by_name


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
    everyone = people.one_name_each(
        people.by_pattern(person, sample.name) if person else sample.person for sample in samples
    )
    names = labels.one_spelling(sample.label for sample in samples)
    dataset.samples = [
        sample._replace(label=name, person=who, split=sample.split or _split_by_folder(sample))
        for sample, name, who in zip(samples, names, everyone, strict=True)
    ]
    return dataset


def has_photos(path: Path) -> bool:
    return path.is_dir() and bool(_photos_among(files_below(path)))


def _split_by_folder(sample: Sample) -> str | None:
    is_below_the_root = isinstance(sample.image, Path) and not os.path.isabs(sample.name)
    return splits.split_of_path(sample.name.replace("\\", "/")) if is_below_the_root else None


def _read_file(path: Path) -> Dataset:
    if path.name.lower() == public_sets.RAF_DB_LIST:
        listing = path.resolve()
        files = files_below(public_sets.raf_db_root(listing))
        return public_sets.read_raf_db([listing], _photos_among(files))

    def is_header(headings: list[str]) -> bool:
        has = set(headings).intersection
        is_list = has(labels.PATH_HEADINGS) and has(labels.LABEL_HEADINGS)
        return is_fer2013(headings) or bool(is_list)

    table = Table(
        path, is_header, "'path' and 'label' columns, or FER2013's 'emotion' and 'pixels'"
    )
    return read_fer2013(table) if is_fer2013(table.headings) else _read_list(table)


def _read_list(table: Table) -> Dataset:
    dataset = Dataset("CSV", [])
    columns = [
        table.column(*names)
        for names in (labels.PATH_HEADINGS, labels.LABEL_HEADINGS, people.HEADINGS, splits.HEADINGS)
    ]
    for place, cells in table.rows():
        name, label, person, split = (cells[column] if column else "" for column in columns)
        image = table.path.parent / name
        if not os.path.exists(image):  # perhaps written on Windows
            image = table.path.parent / name.replace("\\", "/")
        if name and not is_missing(label):
            who = people.in_cell(person) or people.in_file_name(image.name)
            dataset.samples.append(Sample(name, image, label, who, split=splits.split_named(split)))
        else:
            dataset.skipped.append((f"{place} {name}".strip(), "no label" if name else "no path"))
    return dataset


def _photos_among(files: Mapping[str, Path]) -> dict[str, Path]:
    return {name: file for name, file in files.items() if kind_by_name(name) == "photo"}


def _read_folder(root: Path) -> Dataset:
    files = files_below(root)
    photos = _photos_among(files)

    def ending_in(ending: str) -> list[Path]:
        return [f for f in files.values() if f.name.lower().endswith(ending) and os.path.isfile(f)]

    if listings := ending_in(public_sets.RAF_DB_LIST):
        return public_sets.read_raf_db(listings, photos)
    folders = label_folders(photos)
    if 2 * len(folders) > len(photos) and len(set(folders.values())) > 1:
        return _read_label_folders(files, folders)  # a user's sorting outranks the files' names
    if emotions := ending_in("_emotion.txt"):
        return public_sets.read_ck_plus(emotions, photos)
    for layout, pattern, codes in (
        ("JAFFE", labels.JAFFE_NAME, labels.JAFFE),
        ("KDEF", labels.KDEF_NAME, labels.KDEF),
    ):
        if 2 * sum(bool(pattern.match(file.name)) for file in photos.values()) > len(photos):
            return public_sets.read_coded_names(layout, pattern, codes, photos)
    if tables := ending_in("fer2013.csv"):
        return _read_file(tables[0])
    return _read_label_folders(files, folders)


def _read_label_folders(files: Mapping[str, Path], folders: Mapping[str, str]) -> Dataset:
    dataset = Dataset("folders", [])
    for name, file in files.items():
        if name in folders:
            person = people.in_file_name(file.name)
            dataset.samples.append(Sample(name, file, folders[name], person))
        elif kind_by_name(name) == "photo":
            dataset.skipped.append((name, "not in a label's folder"))
        elif os.path.isdir(file):
            dataset.skipped.append((name, "a folder that cannot be listed"))
        elif os.path.dirname(name):
            dataset.skipped.append((name, "not a photo"))
    return dataset
