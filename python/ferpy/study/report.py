"""An evaluation as one self-contained HTML page, which holds no face."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from ferpy.files import Kind, as_text
from ferpy.fonts import lettering
from ferpy.study.evaluation import KEY, Evaluation, Rows
from ferpy.study.scoring import Result

REPORT = Kind("evaluation report", (".html", ".htm"))

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222;
       max-width: 62em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; display: block; overflow-x: auto; margin: 1em 0 }
th, td { padding: .3em .9em; border-bottom: 1px solid #ddd; text-align: left }
td[style] { text-align: right }
img { max-width: 100% }
li { overflow-wrap: anywhere }
"""


def as_html(evaluation: Evaluation, title: str) -> str:
    mistakes = evaluation.mistake_rows()
    remarks = [f"{name}: {reason}" for name, reason in evaluation.skipped] + evaluation.remarks
    settings = ", ".join(f"{name} {value}" for name, value in evaluation.settings.items())
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        f'<meta name="generator" content="{REPORT.stamp}">',
        _tags("title", [title]) + f"<style>{_STYLE}</style>",
        _tags("h1", [title]) + _tags("p", evaluation.facts()),
        _table(evaluation.summary_rows()) + _tags("p", [KEY]),
        _accuracy_plot(evaluation.results),
        "<h2>Confusion matrices</h2>",
        *(_shaded_table(evaluation.confusion_rows(result)) for result in evaluation.results),
        f"<h2>Files that were got wrong</h2>{_table(mistakes)}" if mistakes[1:] else "",
        f"<h2>Skipped, and other remarks</h2><ul>{_tags('li', remarks)}</ul>" if remarks else "",
        _tags("p", [f"An {REPORT.stamp}. Settings: {settings}."]),
        "<p>Labels describe facial expressions, not what people feel.</p></html>",
    ]
    return "\n".join(parts)


def _tags(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(as_text(text))}</{tag}>" for text in texts)


def _table(rows: Rows) -> str:
    body = "".join(f"<tr>{_tags('td', row)}</tr>" for row in rows[1:])
    return f"<table><tr>{_tags('th', rows[0])}</tr>{body}</table>"


def _shaded_table(rows: Rows) -> str:
    """Each count is as blue as its share of the row."""
    lines = [_tags("th", rows[0])]
    for label, *counts in rows[1:]:
        total = sum(map(int, counts))
        cells = (
            f'<td style="background: rgba(90, 155, 220, {int(count) / total:.2f})">{count}</td>'
            for count in counts
        )
        lines.append(_tags("th", [label]) + "".join(cells))
    return f"<table><tr>{'</tr><tr>'.join(lines)}</tr></table>"


def _accuracy_plot(results: Sequence[Result]) -> str:
    from matplotlib.figure import Figure

    figure = Figure((9, 1 + 0.35 * len(results)), layout="constrained")
    axes = figure.add_subplot(xlim=(0, 101), xlabel="accuracy, % (dots are folds)")
    axes.barh(range(len(results)), [100 * result.accuracy for result in results], color="#a9c7e8")
    axes.set_yticks(range(len(results)))
    titles = [lettering(as_text(result.title)) for result in results]
    ticks = axes.set_yticklabels([title.text for title in titles], parse_math=False)
    for row, (result, tick, title) in enumerate(zip(results, ticks, titles, strict=True)):
        tick.get_fontproperties().set_file(title.font)
        folds = 100 * np.array(result.fold_accuracies)
        axes.plot(folds, np.full(len(folds), row), ".", color="#1c4e80")
    axes.invert_yaxis()
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=100, metadata={"Software": None})
    encoded = base64.b64encode(png.getvalue()).decode()
    return f'<img alt="Accuracy of each method" src="data:image/png;base64,{encoded}">'
