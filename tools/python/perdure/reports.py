"""What the engine tells of a run's or a sweep's directory."""

import html
import json
import tempfile
from pathlib import Path
from typing import Any

from perdure.process import output_of
from perdure.programs import program


def status_of(directory: Path) -> dict[str, Any]:
    status: dict[str, Any] = json.loads(output_of(program("perdure"), "status", directory, "--json"))
    return status


def report_in_frame(directory: Path) -> str | None:
    """The frame keeps the page's style and the notebook's apart."""
    if not directory.exists():
        return None
    with tempfile.TemporaryDirectory(prefix="perdure-") as folder:
        page = Path(folder, "report.html")
        output_of(program("perdure"), "report", directory, "-o", page)
        text = html.escape(page.read_text(encoding="utf-8"))
    style = "width: 100%; height: 48em; border: none"
    return f'<iframe sandbox="allow-scripts" title="Perdure report" style="{style}" srcdoc="{text}"></iframe>'
