"""Score the built-in models and write the manual's tables: `python -m training.measure`.

Name some of the parts to run only those. With `--choosing`, the halves that choose settings are
scored, and only printed. Needs no PyTorch.
"""

import argparse
from collections.abc import Callable, Iterable, Sequence

import cv2
import numpy as np

import ferpy
from bench.tables import markdown_table, write_table
from training import measure_covers, measure_geometry, scored_sets, yunet
from training import measure_detection as finding
from training import measure_expressions as reading
from training.data import LABELS, load_scenes
from training.sets import peer

SENSITIVITIES = (0, 0.5, 1, 1.5, 2)
DEFAULT = SENSITIVITIES.index(1)
PEER = "YuNet-s and mini-Xception"
Row = Sequence[object]
Table = tuple[str, Row, Iterable[Row]]


def _percent(shares: Iterable[float]) -> list[str]:
    return [f"{share:.1%}" for share in shares]


def expressions(choosing: bool) -> Iterable[Table]:
    ours = [reading.Ours(ferpy.Analyzer(sensitivity=value)) for value in SENSITIVITIES]
    scorers: list[reading.Scorer] = [*ours, reading.Peer()]
    subjects, rows, each = scored_sets.london_subjects(), {}, {}
    sets = {
        "CK+": [photo for photo in scored_sets.ck_plus() if photo.label != "contempt"],
        "Taiwanese": scored_sets.taiwanese(),
        **{view: scored_sets.london(view) for view in ("front", "3quarter", "profile")},
    }
    sets = {name: scored_sets.half(photos, choosing) for name, photos in sets.items()}
    given = {n: reading.labels_given(scorers, (p.bgr() for p in sets[n])) for n in sets}
    right = {name: given[name] == reading.true_labels(sets[name]) for name in sets}
    for name in ("CK+", "Taiwanese"):
        rows[f"{name}, posed: accuracy"] = right[name]
        each[name] = reading.recalls(given[name][DEFAULT], reading.true_labels(sets[name]))
    smiling = {name: np.array([p.label == "happiness" for p in sets[name]]) for name in sets}
    genders = np.array([subjects[photo.person]["face_gender"] for photo in sets["front"]])
    rows["London: neutral faces read as neutral"] = right["front"][:, ~smiling["front"]]
    rows["London: smiles found"] = right["front"][:, smiling["front"]]
    for name, gender in (("women", "female"), ("men", "male")):
        rows[f"The same, of {name}"] = right["front"][:, smiling["front"] & (genders == gender)]
    rows["The same, at three quarters"] = right["3quarter"][:, smiling["3quarter"]]
    rows["London profiles given a negative label"] = reading.is_negative(given["profile"])
    rows["London profiles given no label"] = given["profile"] == reading.NO_LABEL
    people = scored_sets.fairface(choosing)
    everyday = reading.labels_given(scorers, reading.fairface_photos(people))
    rows["FairFace `val` given a negative label"] = reading.is_negative(everyday)
    rows["FairFace `val` given no label"] = everyday == reading.NO_LABEL

    table = {name: [hits.shape[1], *_percent(hits.mean(1))] for name, hits in rows.items()}
    voted = [reading.ferplus(scorer, choosing) for scorer in scorers]
    for name, part, figure in (
        ("FER+ test: accuracy", "all", "accuracy"),
        ("The same, without repeats of training images", "without_repeats", "accuracy"),
        ("FER+ test: mean recall, without contempt", "all", "mean_recall"),
        ("FER+ test: calibration error", "all", "calibration_error"),
    ):
        table[name] = [voted[0][part]["faces"], *_percent(one[part][figure] for one in voted)]
    settings = [f"**{s}**" if s == SENSITIVITIES[DEFAULT] else s for s in SENSITIVITIES]
    yield "expressions", ["Sensitivity", "Faces", *settings, PEER], [[n, *table[n]] for n in table]
    headline = ("CK+, posed: accuracy", "Taiwanese, posed: accuracy", "FER+ test: accuracy")
    cells = [[name, table[name][1 + DEFAULT], table[name][1], table[name][-1]] for name in headline]
    yield "accuracy", ["", "ferpy", "At `sensitivity=0`", PEER], cells

    each["FER+ test"] = voted[DEFAULT]["all"]
    cells = [[n, *(f"{each[n][k]:.0%}" if k in each[n] else "" for k in LABELS)] for n in each]
    yield "recalls", ["Recall", *LABELS], cells
    yield _by_group(people, everyday[[DEFAULT, -1]])


def _by_group(people: list[dict[str, str]], given: np.ndarray) -> Table:
    rows = []
    for trait in ("race", "gender"):
        values = np.array([person[trait] for person in people])
        for group in sorted(set(values)):
            ours, theirs = given[:, values == group]
            kinds = [reading.is_negative(ours), ours == LABELS.index("happiness")]
            kinds += [ours == reading.NO_LABEL, reading.is_negative(theirs)]
            rows.append([group.replace("_", " or "), len(ours), *_percent(map(np.mean, kinds))])
    return "groups", ["Group", "Faces", "Negative", "Happiness", "No label", "Peer: negative"], rows


def steadiness(choosing: bool) -> Iterable[Table]:
    analyzer, photos = ferpy.Analyzer(), scored_sets.half(scored_sets.taiwanese(), choosing)
    changed = reading.changed_labels([reading.Ours(analyzer), reading.Peer()], photos)
    rows = [[name, *_percent(shares)] for name, shares in changed.items()]
    yield "steadiness", ["Taiwanese labels changed when", "ferpy", PEER], rows
    gain = ["Accuracy", *_percent(reading.baseline_gain(analyzer, photos))]
    yield "baseline", ["Taiwanese", "Without a baseline", "With one"], [gain]


def covers(choosing: bool) -> Iterable[Table]:
    halves = measure_covers.covered_ferplus(ferpy.Analyzer(sensitivity=0), choosing)
    patterns = [name.replace("_", " ") for name in halves["lower"]["by_cover"]]
    rows = [
        [name, *_percent([f["accuracy"], *f["by_cover"].values(), f["calibration_error"]])]
        for name, f in halves.items()
    ]
    yield "covers", ["Half covered", "Accuracy", *patterns, "Calibration error"], rows
    masks = measure_covers.real_masks(ferpy.Analyzer(), load_scenes("valid"))
    rows = [[kind, masks[kind], masks[f"{kind}_judged_covered"]] for kind in ("masked", "bare")]
    yield "masks", ["Faces in the mask photos", "Number", "Mouth judged covered"], rows


def geometry(choosing: bool) -> Iterable[Table]:
    readers = (measure_geometry.ours(ferpy.Analyzer()), measure_geometry.mediapipe())
    poses = [measure_geometry.head_pose(read, choosing) for read in readers]
    areas = [measure_geometry.unit_areas(read, choosing) for read in readers]
    means = (np.mean([own[unit][1] for unit in measure_geometry.COMPARED_UNITS]) for own in areas)

    def angles(key: str) -> list[str]:
        return [", ".join(f"{error:.1f}°" for error in pose[key]) for pose in poses]

    meshes = _percent(measure_geometry.mesh_error(read, choosing) for read in readers)
    rows = [
        ["GENKI: mean error of yaw, pitch and roll", *angles("errors")],
        ["The same, without each angle's constant offset", *angles("without_offsets")],
        ["London: error of 14 points, in distances between the pupils", *meshes],
        [
            "CK+: mean area under the curve of the 11 units that both give",
            *map("{:.3f}".format, means),
        ],
    ]
    yield "geometry", ["", "ferpy", "MediaPipe"], rows
    cells = [[f"{own[u][1]:.2f}" if u in own else "" for u in areas[0]] for own in areas]
    shown = [count for count, _ in areas[0].values()]
    units: list[Row] = [
        ["Faces that show it", *shown],
        ["ferpy", *cells[0]],
        ["MediaPipe", *cells[1]],
    ]
    yield "units", ["", *areas[0]], units


def detection(choosing: bool) -> Iterable[Table]:
    analyzer, photos = ferpy.Analyzer(), scored_sets.scenes(choosing)
    finders: dict[str, finding.Finder] = {
        "ferpy": lambda bgr: analyzer.analyze(bgr).boxes,
        "YuNet-n": lambda bgr: yunet.detect(bgr, runtime="onnxruntime")[:, :4],
        "YuNet-s at half size": peer("baseline").Baseline("onnxruntime").detect,
    }
    found = [finding.detection(find, photos) for find in finders.values()]
    backlit = [finding.backlit_london(find) for find in finders.values()]
    by_people = _percent(figures["recall_boxed_by_people"] for figures in found)
    faceless = map(finding.faceless_scales, finders.values())
    rows: list[Row] = [
        [f"Recall of {found[0]['faces']} faces", *_percent(f["recall"] for f in found)],
        [f"Of the {found[0]['boxed_by_people']} that people boxed", *by_people],
        [f"False positives in all {len(photos)} photos", *(f["false_positives"] for f in found)],
        ["Of 60 rescalings of three photos without a face, those given one", *faceless],
    ]
    for group in backlit[0]:
        name = group.replace("_", " ")
        rows.append([f"Backlit London photos found: {name}", *_percent(b[group] for b in backlit)])
    yield "detection", ["", *finders], rows


PARTS: dict[str, Callable[[bool], Iterable[Table]]] = {
    part.__name__: part for part in (expressions, steadiness, covers, geometry, detection)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--choosing", action="store_true")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for part in arguments.parts or PARTS:
        for name, header, rows in PARTS[part](arguments.choosing):
            if arguments.choosing:
                print(markdown_table(header, rows), end="\n\n", flush=True)
            else:
                write_table(name, header, rows)


if __name__ == "__main__":
    main()
