"""CK+, JAFFE, KDEF and RAF-DB, from their files by relative path."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath

from ferpy.data import labels
from ferpy.data.dataset import Dataset, Sample
from ferpy.data.splits import split_named
from ferpy.data.tables import read_lines

RAF_DB_LIST = "list_patition_label.txt"  # sic


def read_coded_names(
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


def read_ck_plus(emotion_files: list[Path], photos: Mapping[str, Path]) -> Dataset:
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


def read_raf_db(listings: Sequence[Path], photos: Mapping[str, Path]) -> Dataset:
    """The basic subset; its original photos where they are there, so that faces are framed as in
    any other photo. The compound subset has the same file names, and other labels."""
    listing = next((file for file in listings if not _is_compound(file)), None)
    if listing is None:
        raise ValueError(f"{listings[0]}: is RAF-DB's compound subset; give the basic one")
    others = [raf_db_root(file) for file in listings if file != listing]
    beside = [root for root in others if not listing.is_relative_to(root)]
    by_stem = {
        file.stem.lower(): name
        for name, file in photos.items()
        if not any(map(file.is_relative_to, beside)) and not _names_compound(PurePath(name).parts)
    }
    dataset = Dataset("RAF-DB", [])
    for number, line in enumerate(read_lines(listing), 1):
        if not line.strip():
            continue
        file, _, code = " ".join(line.split()).partition(" ")
        label = labels.decode(labels.RAF_DB, code, f"{listing}, line {number}")
        stem = Path(file).stem.lower()
        if name := by_stem.get(stem) or by_stem.get(f"{stem}_aligned"):
            split = split_named(stem.partition("_")[0])
            dataset.samples.append(
                Sample(name, photos[name], label, cropped=stem not in by_stem, split=split)
            )
        else:
            dataset.skipped.append((file, "its image is missing"))
    return dataset


def raf_db_root(listing: Path) -> Path:
    """The folder of the subset that `listing` labels."""
    return listing.parents[listing.parent.name.lower() == "emolabel"]


def _is_compound(listing: Path) -> bool:
    codes = {word for line in read_lines(listing) for word in line.split()[1:]}
    return _names_compound([raf_db_root(listing).resolve().name]) or codes >= {"8", "9", "10", "11"}


def _names_compound(folders: Sequence[str]) -> bool:
    return any(folder.casefold().startswith("compound") for folder in folders)
