"""The two trajectory formats, read a frame at a time."""

from pathlib import Path

import gsd.fl
import numpy as np

from perdure.checkpoints import open_hdf5
from perdure.errors import Damaged
from perdure.frames import Array, Frame, Topology

FIELDS = ("position", "image", "velocity", "force", "orientation")
GROUP = "particles/trajectory"


class H5mdFile:
    """Opened anew for each frame: HDF5 shares its caches among handles, and a live run's would go stale."""

    def __init__(self, path: Path, whole: Topology) -> None:
        self.path = path
        with open_hdf5(path) as file:
            try:
                group = file[GROUP]
            except KeyError:
                raise Damaged(f"{path} lacks a file of trajectory/: `perdure verify` names it") from None
            self.topology = whole.of_ids(group["id"][()])
            self.steps, self.times = group["box/edges/step"][()], group["box/edges/time"][()]
            # Orientations may begin in a later stage.
            self.first_frames = {
                name: len(self.steps) - len(group[name]["step"]) for name in FIELDS if name in group
            }

    def read(self, index: int) -> Frame:
        with open_hdf5(self.path) as file:
            group = file[GROUP]
            box, origin = group["box/edges/value"][index], group["box/origin/value"][index]
            fields = {
                name: group[f"{name}/value"][index - first]
                for name, first in self.first_frames.items()
                if index >= first
            }
        return Frame(int(self.steps[index]), float(self.times[index]), box, origin, self.topology, fields)


class GsdFile:
    def __init__(self, path: Path, whole: Topology) -> None:
        self.file = gsd.fl.open(str(path), "r")
        self.topology = whole.of_ids(self.file.read_chunk(0, "log/particles/id"))
        self.steps, self.times = self.scalars("configuration/step", np.int64), self.scalars("log/time", float)

    def scalars(self, chunk: str, dtype: type) -> Array:
        return np.array([self.file.read_chunk(index, chunk)[0] for index in range(self.file.nframes)], dtype)

    def read(self, index: int) -> Frame:
        lx, ly, lz, xy, xz, yz = self.file.read_chunk(index, "configuration/box").astype(float)
        box = np.array([[lx, 0, 0], [xy * ly, ly, 0], [xz * lz, yz * lz, lz]])
        origin = -box.sum(axis=0) / 2
        box[2, 2] = lz or 1  # as in the other files
        chunks = {name: f"{'log/' * (name == 'force')}particles/{name}" for name in FIELDS}
        fields = {
            name: self.file.read_chunk(index, chunk)
            for name, chunk in chunks.items()
            if self.file.chunk_exists(index, chunk)
        }
        return Frame(int(self.steps[index]), float(self.times[index]), box, origin, self.topology, fields)


TrajectoryFile = H5mdFile | GsdFile
