"""The outcome of `evaluate` and `compare`, as data and as text."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from ferpy.files import Kind, one_line
from ferpy.study.scoring import Result

EVALUATION = Kind("evaluation", (".json",))
KEY = (
    "Any spread is the standard deviation of accuracy over the folds. Time covers features and "
    "prediction, without finding the face. Confusion rows are true labels. A face that gets no "
    "answer counts as wrong."
)
NO_ANSWER = "(no answer)"

_HEADINGS = "method,classifier,accuracy,spread,mean recall,ms per face,regions alone".split(",")
_MOST_MISTAKES_PRINTED = 200

Rows = list[list[str]]  # the headings first


@dataclass
class Evaluation:
    """Methods and models, scored on the same faces. `print` shows it as the commands do."""

    layout: str
    faces: int  # that were scored
    labels: dict[str, int]  # how many of those have each
    protocol: str
    by_person: bool  # whether nobody was in both training and test
    results: list[Result]
    settings: dict[str, Any] = field(repr=False)
    skipped: list[tuple[str, str]] = field(repr=False)  # a name, and why
    notes: list[str] = field(repr=False)  # about the results
    remarks: list[str] = field(repr=False)  # about single files

    def to_dict(self) -> dict[str, Any]:
        """Ready for `json.dumps`."""
        skipped = [{"name": name, "reason": reason} for name, reason in self.skipped]
        return {"generator": EVALUATION.stamp, **asdict(self), "skipped": skipped}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2)

    def __str__(self) -> str:
        parts = [list(map(one_line, self.facts())), _aligned(self.summary_rows())]
        parts += [_aligned(self.confusion_rows(result)) for result in self.results]
        headings, *mistakes = self.mistake_rows()
        if mistakes:
            parts.append(_aligned([headings, *mistakes[:_MOST_MISTAKES_PRINTED]]))
        if (more := len(mistakes) - _MOST_MISTAKES_PRINTED) > 0:
            parts[-1].append(f"and {more} more, which --json and --report list")
        return "\n\n".join("\n".join(lines) for lines in [*parts, [KEY]])

    def facts(self) -> list[str]:
        counts = ", ".join(f"{label} {count}" for label, count in self.labels.items())
        faces = f"{self.faces} faces ({self.layout}), {len(self.skipped)} skipped: {counts}"
        return [faces, self.protocol, *self.notes]

    def summary_rows(self) -> Rows:
        """Without the columns that would be empty."""
        rows = [
            [
                result.method,
                result.classifier or "",
                f"{result.accuracy:.1%}",
                "" if result.accuracy_std is None else f"±{100 * result.accuracy_std:.1f}",
                f"{result.mean_recall:.1%}",
                f"{result.ms_per_face:.3f}",
                ", ".join(
                    f"{part} {share:.1%}" for part, share in result.region_accuracies.items()
                ),
            ]
            for result in self.results
        ]
        filled = [index for index, column in enumerate(zip(*rows, strict=True)) if any(column)]
        return [[row[index] for index in filled] for row in [_HEADINGS, *rows]]

    def confusion_rows(self, result: Result) -> Rows:
        counts = zip(self.labels, result.confusion, strict=True)
        headings = [result.title, *(column or NO_ANSWER for column in result.columns)]
        return [headings, *([label, *map(str, row)] for label, row in counts)]

    def mistake_rows(self) -> Rows:
        """Each file that was got wrong. Those that most got wrong lead: their labels may be."""
        answers: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(dict)
        for result in self.results:
            for mistake in result.mistakes:
                given = answers[mistake.name, mistake.label]
                given.setdefault(mistake.predicted or NO_ANSWER, []).append(result.title)

        def described(given: dict[str, list[str]]) -> str:
            named = (f"{answer} ({', '.join(titles)})" for answer, titles in given.items())
            return "; ".join(named if len(self.results) > 1 else given)

        ranked = sorted(answers.items(), key=lambda item: -sum(map(len, item[1].values())))
        return [["got wrong", "label", "taken for"], *([*f, described(g)] for f, g in ranked)]


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells]
