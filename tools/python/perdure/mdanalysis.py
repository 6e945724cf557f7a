"""Frames as an MDAnalysis Universe, in its units of Angstrom, ps and kJ/mol unless the run's are reduced."""

from collections.abc import Sequence
from typing import Any

import MDAnalysis
import numpy as np
from MDAnalysis.coordinates.base import ProtoReader

from perdure.frames import KILOJOULES_PER_MOLE, PICOSECONDS, Array, Frame, Topology


class FrameReader(ProtoReader):  # type: ignore[misc]  # MDAnalysis has no types
    def __init__(self, frames: Sequence[Frame], times: Array, unwrapped: bool) -> None:
        super().__init__()
        self.frames, self.times, self.unwrapped = frames, times, unwrapped
        first = frames[0]
        self.filename, self.n_frames, self.n_atoms = None, len(frames), len(first.topology.ids)
        self.picoseconds = PICOSECONDS[first.topology.units]
        interval = times[1] - times[0] if len(times) > 1 else 1
        self.ts = self._Timestep(self.n_atoms, dt=interval * self.picoseconds)
        self._read_frame(0)

    def _read_frame(self, index: int) -> Any:
        frame, ts = self.frames[index], self.ts
        ts.frame, ts.time, ts.data["step"] = index, frame.time * self.picoseconds, frame.step
        if frame.topology.periodic.any():
            ts.triclinic_dimensions = frame.box
        if "position" in frame.fields:
            ts.positions = frame.unwrapped if self.unwrapped else frame.positions
        if "velocity" in frame.fields:
            ts.velocities = frame.velocities / self.picoseconds
        if "force" in frame.fields:
            ts.forces = frame.forces * KILOJOULES_PER_MOLE[frame.topology.units]
        return ts

    def _read_next_timestep(self, ts: object = None) -> Any:
        if self.ts.frame + 1 == self.n_frames:
            raise EOFError
        return self._read_frame(self.ts.frame + 1)

    def _reopen(self) -> None:
        self.ts.frame = -1

    def copy(self) -> "FrameReader":
        other = FrameReader(self.frames, self.times, self.unwrapped)
        if self.transformations:
            other.add_transformations(*self.transformations)
        other.ts = self.ts.copy()
        return other


def universe_of(frames: Sequence[Frame], topology: Topology, times: Array, unwrapped: bool) -> Any:
    count = len(topology.ids)
    molecules = np.ones(count, int) if topology.molecules is None else topology.molecules
    resids, residues = np.unique(molecules, return_inverse=True)
    universe = MDAnalysis.Universe.empty(
        count, len(resids), atom_resindex=residues, residue_segindex=np.zeros(len(resids), int)
    )
    attributes = {
        "ids": topology.ids,
        "names": topology.types,
        "types": topology.types,
        "masses": topology.masses,
        "charges": topology.charges,
        "radii": None if topology.diameters is None else topology.diameters / 2,
        "resids": resids,
    }
    for name, values in attributes.items():
        if values is not None:
            universe.add_TopologyAttr(name, values)
    for term in ("bond", "angle", "dihedral"):
        members, types = getattr(topology, f"{term}s"), getattr(topology, f"{term}_types")
        getattr(universe, f"add_{term}s")(members, types=types.tolist())
    universe.trajectory = FrameReader(frames, times, unwrapped)
    return universe
