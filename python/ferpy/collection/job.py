"""What a job does to each file. It travels to other machines by pickle."""

from dataclasses import dataclass, field
from pathlib import Path

from ferpy.analyzer import Analyzer
from ferpy.collection.pieces import TableName
from ferpy.collection.settings import Settings
from ferpy.files import Kind, Output
from ferpy.rows import RowFormat


@dataclass(frozen=True)
class Products:
    """What is wanted of each file."""

    tables: frozenset[TableName] = frozenset({"rows"})
    recording: bool = False  # for a report or timeline
    portraits: bool = False
    draw_pose: bool = False
    draw_mesh: bool = False
    show: bool = False
    writes_files: bool = False
    overwrite: bool = False


@dataclass(frozen=True)
class Job:
    analyzer: Analyzer
    settings: Settings
    layout: RowFormat
    products: Products = field(default_factory=Products)
    takes_live: bool = False  # an endless source would starve any other
    ends_on_interrupt: bool = False  # Ctrl-C ends a source that cannot be read again, not the job
    folder: str = ""  # that relative names start from, if not the current one

    def check(self, has_videos: bool) -> None:
        """Refuse now what would fail for every file."""
        analyzer, settings = self.analyzer, self.settings
        if "regions" in settings.extras and not analyzer.has_regions:
            raise ValueError("regions need the built-in network, not a model from `ferpy train`")
        if has_videos:
            analyzer.tracker(
                settings.smoothing,
                settings.max_gap,
                settings.max_faces,
                min_duration=settings.min_duration,
                baseline=settings.saved_baseline,
            )

    def annotation(self, path: Path, kind: Kind) -> Output:
        path = self.folder / path
        path.parent.mkdir(parents=True, exist_ok=True)
        return Output(path, kind, self.products.overwrite)
