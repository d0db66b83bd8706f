"""A picture of each method's stages for one face."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

import fercore
from ferpy.files import replacing
from ferpy.methods.features import MergedImage, RelativeSubImages


def draw_stages(crop: np.ndarray, path: Path) -> None:
    """`crop` is one of `Analyzer.align`'s."""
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
    with replacing(path) as draft:
        figure.savefig(draft, dpi=100)
