"""The report: one HTML page that holds its data and its plotting library."""

import html
import json
import os
from base64 import b64encode
from collections.abc import Iterable, Mapping
from hashlib import sha256
from importlib import resources
from string import Template
from typing import Any

from fercore import __version__
from ferpy.files import Kind, Output
from ferpy.report.content import content
from ferpy.report.recording import Recording

REPORT = Kind("recordings report", (".html", ".htm"))

_SCRIPTS = ("common.js", "readings.js", "timeline.js", "markers.js", "overview.js")


class Report:
    """An overview, timelines and group means of recordings. A notebook shows it as it is."""

    def __init__(
        self, recordings: Iterable[Recording], provenance: Mapping[str, Any] | None = None
    ) -> None:
        self._content = content(recordings, provenance or {})

    @property
    def html(self) -> str:
        """The whole page. Its own policy forbids it the network, and any script but these two."""
        from plotly.offline import get_plotlyjs

        library, script = get_plotlyjs(), "\n".join(map(_asset, _SCRIPTS))
        data = json.dumps(self._content, separators=(",", ":"), allow_nan=False)
        return Template(_asset("page.html")).substitute(
            stamp=REPORT.stamp,
            version=__version__,
            allowed_scripts=" ".join(map(_hash_source, (library, script))),
            style=_asset("page.css"),
            data=data.replace("<", r"\u003c"),  # so that no name can end its <script>
            library=library,
            script=script,
        )

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Unless `overwrite`, only an earlier report is replaced."""
        self.write(Output(path, REPORT, overwrite))

    def write(self, output: Output) -> None:
        with output.writing() as draft:
            draft.write_bytes(self.html.encode())

    def _repr_html_(self) -> str:
        return (
            f'<iframe srcdoc="{html.escape(self.html)}" sandbox="allow-scripts allow-downloads" '
            'title="ferpy report" style="width: 100%; height: 900px; border: 0"></iframe>'
        )

    def __repr__(self) -> str:
        return f"Report(recordings={len(self._content['recordings'])})"


def _asset(name: str) -> str:
    return (resources.files("ferpy.report") / "assets" / name).read_text(encoding="utf-8")


def _hash_source(script: str) -> str:
    return f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
