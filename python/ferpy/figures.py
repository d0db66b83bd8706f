"""Matplotlib figures as files that ferpy knows again."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ferpy.files import Output

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")


def save_figure(figure: Figure, output: Output, dpi: int, description: str = "") -> None:
    """The kind's stamp and the `description` go where the format keeps its metadata."""
    software = output.kind.stamp
    records: dict[str, dict[str, Any]] = {
        ".png": {"metadata": {"Software": software, "Description": description}},
        ".svg": {"metadata": {"Creator": software, "Description": description}},
        ".pdf": {"metadata": {"Creator": software, "Subject": description}},
    }
    in_jpeg = {"pil_kwargs": {"comment": f"{software} {description}", "quality": 92}}
    with output.writing() as draft:
        figure.savefig(draft, dpi=dpi, **records.get(output.suffix, in_jpeg))
