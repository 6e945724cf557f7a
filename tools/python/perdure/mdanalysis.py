"""Frames as an MDAnalysis Universe, in its units of Angstrom, ps and kJ/mol unless the run's are reduced."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import MDAnalysis
import numpy as np
from MDAnalysis.coordinates.base import ProtoReader

from perdure.frames import ANGSTROMS, KILOJOULES_PER_MOLE, PICOSECONDS, Array, Frame, Topology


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
        angstroms = ANGSTROMS[frame.topology.units]
        ts.frame, ts.time, ts.data["step"] = index, frame.time * self.picoseconds, frame.step
        if frame.topology.periodic.any():
            ts.triclinic_dimensions = angstroms * frame.box
        if "position" in frame.fields:
            ts.positions = angstroms * (frame.unwrapped if self.unwrapped else frame.positions)
        if "velocity" in frame.fields:
            ts.velocities = angstroms * frame.velocities / self.picoseconds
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


def links(pairs: Array) -> list[tuple[int, int]]:
    return [(first, second) for first, second in np.sort(pairs, axis=1).tolist()]


def chemical_bonds(topology: Topology) -> dict[tuple[int, int], str]:
    """The bonds of an exported PSF file, each with its type: none that only holds an angle."""
    angles = topology.angles
    spans = set(links(angles[:, ::2])) - set(links(angles[:, :2])) - set(links(angles[:, 1:]))
    rigid = dict(zip(links(topology.constraints), (topology.constraint_lengths**2).tolist(), strict=True))
    squares: defaultdict[int, dict[int, float]] = defaultdict(dict)
    for (first, second), square in rigid.items():
        squares[first][second] = squares[second][first] = square
    for (first, second), square in rigid.items():
        if any(square > leg + squares[apex].get(second, np.inf) for apex, leg in squares[first].items()):
            spans.add((first, second))
    bonds = dict.fromkeys(rigid, "constraint")
    bonds |= dict(zip(links(topology.bonds), topology.bond_types.tolist(), strict=True))
    sites = dict.fromkeys(links(topology.virtual_sites[:, :2]), "virtual_site")
    return {link: name for link, name in bonds.items() if link not in spans} | sites


def numbered_universe(topology: Topology) -> Any:
    """Each molecule is a residue, and an atom is named after its type."""
    count = len(topology.ids)
    molecules = np.ones(count, int) if topology.molecules is None else topology.molecules
    resids, residues = np.unique(molecules, return_inverse=True)
    universe = MDAnalysis.Universe.empty(
        count, len(resids), atom_resindex=residues, residue_segindex=np.zeros(len(resids), int)
    )
    universe.add_TopologyAttr("names", topology.types)
    universe.add_TopologyAttr("resids", resids)
    return universe


def labelled_universe(labels: dict[str, Array]) -> Any:
    of_residue = {"resids": "residue_numbers", "resnames": "residue_names", "icodes": "insertion_codes"}
    keys = [labels[name] for name in (*of_residue.values(), "chains")]
    starts = np.r_[True, np.any([key[1:] != key[:-1] for key in keys], axis=0)]
    segids, segments = np.unique(labels["chains"][starts], return_inverse=True)
    universe = MDAnalysis.Universe.empty(
        len(starts), starts.sum(), len(segids), atom_resindex=starts.cumsum() - 1, residue_segindex=segments
    )
    attributes = {attribute: labels[name][starts] for attribute, name in of_residue.items()}
    attributes |= {"names": labels["names"], "elements": labels["elements"], "chainIDs": labels["chains"]}
    for name, values in (attributes | {"resnums": attributes["resids"], "segids": segids}).items():
        universe.add_TopologyAttr(name, values)
    return universe


def universe_of(frames: Sequence[Frame], topology: Topology, times: Array, unwrapped: bool) -> Any:
    labels = topology.labels
    universe = labelled_universe(labels.columns(len(topology.ids))) if labels else numbered_universe(topology)
    attributes = {
        "ids": topology.ids,
        "types": topology.types,
        "masses": topology.masses,
        "charges": topology.charges,
        "radii": None if topology.diameters is None else ANGSTROMS[topology.units] * topology.diameters / 2,
    }
    for name, values in attributes.items():
        if values is not None:
            universe.add_TopologyAttr(name, values)
    bonds = chemical_bonds(topology)
    universe.add_bonds(np.array(list(bonds), int).reshape(-1, 2), types=list(bonds.values()))
    for term in ("angle", "dihedral", "improper"):
        members, types = getattr(topology, f"{term}s"), getattr(topology, f"{term}_types")
        getattr(universe, f"add_{term}s")(members, types=types.tolist())
    universe.trajectory = FrameReader(frames, times, unwrapped)
    return universe
