"""Search for the labels' offsets at the default sensitivity: `python -m training.choose`.

It scores the built-in model on the halves that choose settings, and prints what to add to
`LEAN_OFFSETS` in training/export.py. Needs no PyTorch.
"""

from functools import partial

import numpy as np

import ferpy
from training import measure_expressions as reading
from training import scored_sets
from training.data import LABELS, load_ferplus

TRIALS, STEP = 1200, 0.3
# Accuracy on posed faces is sought, within limits on false alarms. Each limit leaves a margin.
WEIGHTS = {"Taiwanese": 1, "CK+": 0.5, "mean recall": 0.3, "smiles": 0.2, "turned smiles": 0.2}
LEAST = {"FER+": 0.812, "mean recall": 0.815, "neutral": 0.96, "turned neutral": 0.9}
LEAST |= {"FairFace": 0.865, "profiles": 0.94, "Taiwanese neutral": 0.74}
PENALTY, RESTRAINT = 4, 0.002  # for each share under a limit; for each squared offset

Scored = dict[str, tuple[np.ndarray, np.ndarray]]  # each set's logits and true labels


def scored(analyzer: ferpy.Analyzer) -> Scored:
    ours, voted = reading.Ours(analyzer), load_ferplus("PublicTest")
    sets = {view: scored_sets.london(view) for view in ("front", "3quarter", "profile")}
    sets |= {"CK+": [photo for photo in scored_sets.ck_plus() if photo.label != "contempt"]}
    sets |= {"Taiwanese": scored_sets.taiwanese()}
    scores = {"FER+": (analyzer.classify(voted.crops), voted.labels)}
    for name, photos in sets.items():
        odd = scored_sets.half(photos, choosing=True)
        scores[name] = np.array([ours.photo(p.bgr()) for p in odd]), reading.true_labels(odd)
    everyday = reading.fairface_photos(scored_sets.fairface(choosing=True))
    scores["FairFace"] = np.array([*map(ours.photo, everyday)]), np.array([])
    return {name: (np.log(each + 1e-30), labels) for name, (each, labels) in scores.items()}


def figures(sets: Scored, offsets: np.ndarray) -> dict[str, float]:
    given = {name: reading.best(logits + offsets) for name, (logits, _) in sets.items()}
    recalls = {name: reading.recalls(given[name], sets[name][1]) for name in sets}
    return {
        **{name: np.mean(given[name] == sets[name][1]) for name in ("Taiwanese", "CK+", "FER+")},
        "mean recall": float(np.mean([recalls["FER+"][name] for name in LABELS[:-1]])),
        "Taiwanese neutral": recalls["Taiwanese"]["neutral"],
        "neutral": recalls["front"]["neutral"],
        "smiles": recalls["front"]["happiness"],
        "turned neutral": recalls["3quarter"]["neutral"],
        "turned smiles": recalls["3quarter"]["happiness"],
        "profiles": 1 - reading.is_negative(given["profile"]).mean(),
        "FairFace": 1 - reading.is_negative(given["FairFace"]).mean(),
    }


def merit(sets: Scored, offsets: np.ndarray) -> float:
    reached = figures(sets, offsets)
    short = sum(max(least - reached[name], 0) for name, least in LEAST.items())
    gained = sum(weight * reached[name] for name, weight in WEIGHTS.items())
    return float(gained - PENALTY * short - RESTRAINT * offsets @ offsets)


def _climb(sets: Scored, best: np.ndarray) -> np.ndarray:
    """Neutral is the reference, and no posed set can speak for contempt."""
    rng = np.random.default_rng(0)
    free, most = ~np.isin(LABELS, ("neutral", "contempt")), merit(sets, best)
    for _ in range(TRIALS):
        trial = (
            best + rng.normal(0, STEP, len(best)) * free * (rng.random(len(best)) < 0.4)
        ).round(1)
        if (reached := merit(sets, trial)) > most:
            best, most = trial, reached
    return best


def search(sets: Scored) -> np.ndarray:
    """From several starts, since happiness has one optimum for smiles and one for resting faces."""
    starts = np.outer((-1, 0, 1), np.array(LABELS) == "happiness").astype(float)
    return max((_climb(sets, start) for start in starts), key=partial(merit, sets))


if __name__ == "__main__":
    choosing = scored(ferpy.Analyzer())
    for added in (np.zeros(len(LABELS)), search(choosing)):
        shares = (f"{name} {share:.1%}" for name, share in figures(choosing, added).items())
        print(f"Adding {added.tolist()}:", ", ".join(shares))
