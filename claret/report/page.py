"""One self-contained HTML page. Whatever is given as text stays text."""

import base64
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from claret.io.tables.writer import csv_text
from claret.report.latex import latex_table
from claret.report.style import new_figure

MOST_ROWS_SHOWN = 60
_TYPES = {"svg": "image/svg+xml", "csv": "text/csv;charset=utf-8", "tex": "application/x-tex"}


class Page:
    """Add parts from top to bottom, then `write` it."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        self.title, self.subtitle = title, subtitle
        self._parts: list[dict[str, Any]] = []
        self._files: dict[str, bytes] = {}

    def heading(self, text: str, level: int = 2) -> None:
        self._add("heading", text=text, level=level)

    def paragraph(self, text: str) -> None:
        self._add("paragraph", text=text)

    def bullets(self, items: Iterable[str]) -> None:
        self._add("bullets", lines=list(items))

    def preformatted(self, text: str) -> None:
        self._add("preformatted", text=text)

    def notice(
        self, text: str, tone: Literal["good", "bad", "caution"] = "caution", large: bool = False
    ) -> None:
        """A sentence that must not be missed. The page's main answer is `large`."""
        self._add("notice", text=text, tone=tone, large=large)

    @contextmanager
    def folded(self, title: str) -> Iterator[None]:
        """The parts that are added inside the block show on a click on `title`, and in print."""
        self._add("fold", text=title)
        yield
        self._add("end of fold")

    def tiles(self, figures: Mapping[str, str | tuple[str, str]]) -> None:
        """Headline figures by name, each a value or a value and its small print."""
        pairs = {k: (v, "") if isinstance(v, str) else v for k, v in figures.items()}
        self._add("tiles", figures=pairs)

    def table(self, table: Any, caption: str) -> None:
        """A DataFrame without its index, with CSV and LaTeX copies. A long one is shown in part."""
        frame, caption = pd.DataFrame(table), caption.removesuffix(".")
        headings = [str(name) for name in frame.columns]
        rows = [[_cell(value) for value in row] for row in frame.itertuples(index=False)]
        copies = {
            "CSV": self._keep(caption, "csv", csv_text(frame).encode()),
            "LaTeX": self._keep(caption, "tex", latex_table(headings, rows).encode()),
        }
        shown = {"rows": rows[:MOST_ROWS_SHOWN], "total": len(rows)}
        self._add("table", caption=caption, headings=headings, copies=copies, **shown)

    @contextmanager
    def figure(self, caption: str, width: float = 9, height: float = 3.5) -> Iterator[Figure]:
        """A matplotlib figure to draw on inside the block. Its size is in inches."""
        with new_figure(width, height) as figure:
            yield figure
            if layout := figure.get_layout_engine():  # savefig would draw everything twice for this
                layout.execute(figure)
                figure.set_layout_engine(None)
            svg = io.BytesIO()
            figure.savefig(
                svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
            )
        drawing = re.sub(rb"<!DOCTYPE.*?>", b"", svg.getvalue(), count=1, flags=re.DOTALL)
        caption = caption.removesuffix(".")
        self._add("figure", caption=caption, width=width, file=self._keep(caption, "svg", drawing))

    def widget(self, markup: str, script: str, data: Any) -> None:
        """An interactive part. `markup` and `script` are the plugin's own and are trusted.

        Users' values belong in `data`, which the script gets as the constant ``data``.
        """
        self._add("widget", markup=markup, script=script, data=data)

    def html(self) -> str:
        templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True
        )
        template = templates.get_template("page.html.jinja")
        return template.render(page=self, parts=self._parts, address=self._address)

    def write(self, path: Path) -> None:
        path.write_text(self.html(), "utf-8")

    def export(self, folder: Path) -> None:
        """Write every table as CSV and LaTeX, and every figure as SVG."""
        folder.mkdir(exist_ok=True)
        for name, content in self._files.items():
            (folder / name).write_bytes(content)

    def _add(self, kind: str, **content: Any) -> None:
        self._parts.append({"kind": kind, **content})

    def _keep(self, caption: str, suffix: str, content: bytes) -> str:
        words = re.findall(r"[a-z0-9]+", caption.split(". ")[0].lower())[:6]
        name = f"{len(self._parts):03}-{'-'.join(words)[:60]}.{suffix}"
        self._files[name] = content
        return name

    def _address(self, name: str) -> str:
        content = base64.b64encode(self._files[name]).decode()
        return f"data:{_TYPES[name.rpartition('.')[2]]};base64,{content}"


def _cell(value: Any) -> str:
    if value is None or (isinstance(value, float) and value != value):
        return "–"
    if isinstance(value, float):
        return f"{value:.3f}" if 1e-3 <= abs(value) < 1e6 or value == 0 else f"{value:.3g}"
    return str(value)
