"""A picture of each method's stages for one face."""

import os
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

import fercore
from ferpy.analyzer import Analyzer
from ferpy.figures import FIGURE_SUFFIXES, save_figure
from ferpy.files import Kind, Output, check_outputs
from ferpy.images import ImageSource
from ferpy.methods.features import MergedImage, RelativeSubImages

STAGES = Kind("picture of stages", FIGURE_SUFFIXES)


def draw_stages(
    photo: ImageSource, output: str | os.PathLike[str], *, overwrite: bool = False, **options: Any
) -> None:
    """Draw what each published method makes of the largest face. `options` are `Analyzer`'s."""
    picture = Output(output, STAGES, overwrite)
    path = photo if isinstance(photo, str | os.PathLike) else None
    check_outputs([picture], [path])
    crops = Analyzer(**options).align(photo)
    if not len(crops):
        raise ValueError(f"{path or 'the photo'}: no face found")
    save_figure(_figure(crops[0]), picture, dpi=100)


def _figure(crop: np.ndarray) -> Figure:
    merged, cells, side = MergedImage(), RelativeSubImages(), len(crop)
    margin = int(cells.margin * side)
    curves, marked, kept = fercore.find_contours(crop)
    pictures = {
        "aligned crop": crop[..., ::-1],
        "merged image": merged.transform([crop]).reshape(merged.height, merged.width),
        "grid of cell means": fercore.block_means([crop[margin:, margin:-margin]], cells.grid, 1)[
            0, 0
        ],
        "eyebrow and mouth masks": marked,
        "regions, and those kept": marked // 3 + kept // 2,
        "curves": crop[..., ::-1],
    }
    figure = Figure((9, 6.4), layout="constrained")
    panels = figure.subplots(2, 3).ravel()
    for panel, (title, picture) in zip(panels, pictures.items(), strict=True):
        panel.imshow(picture, cmap="gray", extent=(0, picture.shape[1], len(picture), 0))
        panel.set_title(title)
        panel.set_axis_off()
    for _, x0, y0, x1, y1, _ in fercore.derbi(marked).tolist():
        panels[4].add_patch(
            Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, color="gold", linewidth=0.8)
        )
    for *coefficients, x0, x1 in curves:
        x = np.linspace(x0, x1)
        panels[5].plot(side * x, side * np.polyval(coefficients[::-1], x), color="springgreen")
    return figure
