"""Engines with users' kernels, each built once, and again only when Perdure or the headers change.

With PERDURE_ENGINES naming a folder, they are kept there and used as found. So they can be
built on one machine and carried to another; empty the folder after a change to Perdure itself.
"""

import fcntl
import hashlib
import os
from pathlib import Path

from support.engine import BUILD, ENGINE, perdure


def engine_with(*headers):
    """The path of an engine with these headers' kernels. Mark the test `unsanitized`."""
    headers = sorted(map(Path, headers), key=lambda header: header.name)
    key = hashlib.sha256(repr([header.read_bytes() for header in headers]).encode()).hexdigest()[:12]
    kept = os.environ.get("PERDURE_ENGINES")
    folder = Path(kept or BUILD / "engines").resolve()
    engine = folder / f"{headers[0].stem}-{key}"
    if kept and engine.exists():
        return engine
    folder.mkdir(parents=True, exist_ok=True)
    with open(f"{engine}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not engine.exists() or engine.stat().st_mtime < ENGINE.stat().st_mtime:
            perdure("build", *headers, "-o", engine, env={"PERDURE_CACHE": str(BUILD / "cache")}, timeout=900)
    return engine
