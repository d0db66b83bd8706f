"""An evaluation as text, and as one self-contained HTML page."""

import base64
import io
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from ferpy.files import as_text, one_line

Evaluation = dict[str, Any]
_HEADINGS = (
    "method",
    "classifier",
    "accuracy",
    "spread",
    "mean recall",
    "ms per face",
    "regions alone",
)
_KEY = (
    "Spread is the standard deviation of accuracy over the folds. Time covers features and "
    "prediction, without finding the face. Confusion rows are true labels."
)
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222;
       max-width: 62em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse }
th, td { padding: .3em .9em; border-bottom: 1px solid #ddd; text-align: left }
img { max-width: 100% }
"""


def _rows(evaluation: Evaluation) -> list[tuple[str, ...]]:
    return [
        (
            result["method"],
            result["classifier"],
            f"{result['accuracy']:.1%}",
            f"±{100 * result['accuracy_std']:.1f}",
            f"{result['mean_recall']:.1%}",
            f"{result['ms_per_face']:.3f}",
            ", ".join(f"{name} {share:.1%}" for name, share in result["region_accuracies"].items()),
        )
        for result in evaluation["results"]
    ]


def _facts(evaluation: Evaluation) -> list[str]:
    counts = ", ".join(f"{label} {count}" for label, count in evaluation["labels"].items())
    return [
        f"{evaluation['faces']} faces ({evaluation['layout']}), "
        f"{len(evaluation['skipped'])} skipped: {counts}",
        evaluation["protocol"],
    ]


def _aligned(rows: Sequence[Sequence[Any]]) -> list[str]:
    cells = [[one_line(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def as_table(evaluation: Evaluation) -> str:
    rows = [_HEADINGS, *_rows(evaluation)]
    if not any(row[-1] for row in rows[1:]):
        rows = [row[:-1] for row in rows]
    lines = [*map(one_line, _facts(evaluation)), "", *_aligned(rows)]
    labels = list(evaluation["labels"])
    for result in evaluation["results"]:
        matrix = [(label, *row) for label, row in zip(labels, result["confusion"], strict=True)]
        lines += [
            "",
            *_aligned([(f"{result['method']} + {result['classifier']}", *labels), *matrix]),
        ]
    return "\n".join([*lines, "", _KEY])


def as_html(evaluation: Evaluation, title: str) -> str:
    from matplotlib import rc_context

    def tags(tag: str, texts: Sequence[str]) -> str:
        return "".join(f"<{tag}>{escape(as_text(text))}</{tag}>" for text in texts)

    with rc_context({"text.parse_math": False}):
        overview = _image(_accuracy_plot(evaluation["results"]), "Accuracy of each method")
        labels = [as_text(label) for label in evaluation["labels"]]
        matrices = [
            _image(_confusion_plot(r, labels), f"Confusions of {r['method']}")
            for r in evaluation["results"]
        ]
    remarks = [f"{item['name']}: {item['reason']}" for item in evaluation["skipped"]] + evaluation[
        "notes"
    ]
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        tags("title", [title]) + f"<style>{_STYLE}</style>",
        tags("h1", [title]) + tags("p", _facts(evaluation)),
        f"<table><tr>{tags('th', _HEADINGS)}</tr>",
        *(f"<tr>{tags('td', row)}</tr>" for row in _rows(evaluation)),
        f"</table>{tags('p', [_KEY])}{overview}<h2>Confusion matrices</h2>",
        *matrices,
        f"<h2>Skipped, and other remarks</h2><ul>{tags('li', remarks)}</ul>" if remarks else "",
        "<p>Labels describe facial expressions, not what people feel.</p></html>",
    ]
    return "\n".join(parts)


def _accuracy_plot(results: list[dict[str, Any]]) -> Any:
    from matplotlib.figure import Figure

    figure = Figure((9, 1 + 0.35 * len(results)), layout="constrained")
    axes = figure.add_subplot(xlim=(0, 101), xlabel="accuracy, % (dots are folds)")
    axes.barh(
        [f"{r['method']} + {r['classifier']}" for r in results],
        [100 * r["accuracy"] for r in results],
        color="#a9c7e8",
    )
    for row, result in enumerate(results):
        folds = 100 * np.array(result["fold_accuracies"])
        axes.plot(folds, np.full(len(folds), row), ".", color="#1c4e80")
    axes.invert_yaxis()
    return figure


def _confusion_plot(result: dict[str, Any], labels: list[str]) -> Any:
    from matplotlib.figure import Figure

    counts, side = np.array(result["confusion"]), max(4.2, 1.5 + 0.35 * len(labels))
    shares = counts / counts.sum(1, keepdims=True)
    figure = Figure((side, side), layout="constrained")
    axes = figure.add_subplot(
        title=f"{result['method']} + {result['classifier']}", xlabel="predicted", ylabel="true"
    )
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(labels)), labels, rotation=45, ha="right")
    axes.set_yticks(range(len(labels)), labels)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", color=colour)
    return figure


def _image(figure: Any, description: str) -> str:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=100, metadata={"Software": None})
    encoded = base64.b64encode(png.getvalue()).decode()
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{encoded}">'
