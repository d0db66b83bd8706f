"""Writes measured figures into the manual, so that none is copied by hand.

A generated block sits between `<!-- figures: NAME -->` and the next `<!-- end -->`, in README.md or
in a page of docs/.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).parents[1]


def markdown_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        if len(cells) != len(header):
            raise ValueError(f"the row {list(cells)} does not have {len(header)} cells")
        return "| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |"

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)])


def write_text(name: str, text: str, root: Path = ROOT) -> None:
    """Replace the block called `name` with `text`, in every page that has one."""
    block = re.compile(
        rf"(<!-- figures: {re.escape(name)} -->\n)(?:(?!<!-- figures:).)*?(<!-- end -->)", re.DOTALL
    )
    pages = {
        page: page.read_text("utf-8") for page in [root / "README.md", *root.glob("docs/*.md")]
    }
    marked = [page for page in pages if block.search(pages[page])]
    if not marked:
        raise ValueError(f"no page has '<!-- figures: {name} -->' and then '<!-- end -->'")
    for page in marked:
        # Without the blank line, Markdown would take the closing marker for a table's last row.
        written = block.sub(lambda found: f"{found[1]}{text}\n\n{found[2]}", pages[page])
        page.write_text(written, "utf-8")


def write_table(
    name: str, header: Sequence[object], rows: Iterable[Sequence[object]], root: Path = ROOT
) -> None:
    """Print a table, and put it in the block called `name`. Cells are written with `str`."""
    table = markdown_table(header, rows)
    print(f"{name}\n{table}\n", flush=True)
    write_text(name, table, root)
