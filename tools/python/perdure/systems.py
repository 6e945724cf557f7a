"""Systems that a script holds in memory, written as files that the engine reads."""

import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, fields
from pathlib import Path
from typing import Any

import gsd.fl
import gsd.hoomd
import numpy as np
from numpy.typing import ArrayLike, NDArray

from perdure.errors import BadInput
from perdure.frames import TERMS, Frame
from perdure.labels import Labels, write_labels
from perdure.openmm_systems import OpenMMSystem

HOOMD_FILE = "frame.gsd"


@dataclass(eq=False)
class System:
    """Particles as arrays, a row for each. With two columns of positions, the system is two-dimensional.

    `box` is the edges' lengths, or a matrix with an edge in each row, the first along x and the second in the
    xy plane. It starts at `origin`. Types are names, one for each row or one for all. Bonds and their
    like are rows of particles, counted from 0. Orientations are quaternions, w first.
    """

    positions: ArrayLike
    box: ArrayLike
    _: KW_ONLY
    origin: ArrayLike = 0.0
    types: ArrayLike = "A"
    velocities: ArrayLike | None = None
    images: ArrayLike | None = None
    masses: ArrayLike | None = None
    charges: ArrayLike | None = None
    diameters: ArrayLike | None = None
    orientations: ArrayLike | None = None
    molecules: ArrayLike | None = None
    bonds: ArrayLike | None = None
    bond_types: ArrayLike = "backbone"
    angles: ArrayLike | None = None
    angle_types: ArrayLike = "backbone"
    dihedrals: ArrayLike | None = None
    dihedral_types: ArrayLike = "backbone"
    impropers: ArrayLike | None = None
    improper_types: ArrayLike = "backbone"
    special_pairs: ArrayLike | None = None
    special_pair_types: ArrayLike = "backbone"
    constraints: ArrayLike | None = None
    constraint_lengths: ArrayLike | None = None
    labels: Labels | None = None


def shaped(system: System, name: str, shape: tuple[int, ...], dtype: type | None = float) -> NDArray[Any]:
    """One value stands for all, and nothing else is broadcast: a row among columns would be a mistake."""
    try:
        array: NDArray[Any] = np.asarray(getattr(system, name), dtype)
    except (TypeError, ValueError) as error:
        raise BadInput(f"System.{name} must be an array of numbers: {error}") from None
    if array.ndim > 0 and array.shape != shape:
        raise BadInput(f"System.{name} must have the shape {shape}, but has {array.shape}")
    return np.broadcast_to(array, shape)


def in_three_dimensions(vectors: NDArray[Any]) -> NDArray[Any]:
    return np.pad(vectors, [(0, 0)] * (vectors.ndim - 1) + [(0, 3 - vectors.shape[-1])])


def gsd_box(system: System, dimensions: int) -> list[float]:
    edges = np.zeros((3, 3))
    if np.ndim(system.box) == 2:
        edges[:dimensions, :dimensions] = shaped(system, "box", (dimensions, dimensions))
    else:
        edges[:dimensions, :dimensions] = np.diag(shaped(system, "box", (dimensions,)))
    if np.triu(edges, 1).any() or not (edges.diagonal()[:dimensions] > 0).all():
        raise BadInput(
            "System.box needs positive lengths, its first edge along x and its second in the xy plane; "
            "give any other cell as ASE's Atoms"
        )
    lx, ly, lz = edges.diagonal()
    return [lx, ly, lz, edges[1, 0] / ly, *(edges[2, :2] / (lz or 1))]


def type_chunks(group: str, types: NDArray[Any]) -> Iterator[tuple[str, ArrayLike]]:
    labels, indices = np.unique(types, return_inverse=True)
    names = [label if isinstance(label, bytes) else str(label).encode() for label in labels.tolist()]
    table = np.array(names, dtype=f"S{max(map(len, names)) + 1}")
    yield f"{group}/N", np.array([len(types)], np.uint32)
    yield f"{group}/types", table.view(np.int8).reshape(len(names), -1)
    yield f"{group}/typeid", indices.astype(np.uint32)


def gsd_chunks(system: System) -> Iterator[tuple[str, ArrayLike]]:
    """All numbers are doubles, so that nothing is rounded or wrapped before the engine checks it."""
    shape = np.shape(system.positions)
    if len(shape) != 2 or shape[0] == 0 or shape[1] not in (2, 3):
        raise BadInput(f"System.positions must have the shape (N, 3) or (N, 2), but has {shape}")
    count, dimensions = shape
    yield "configuration/box", gsd_box(system, dimensions)
    yield "perdure/origin", in_three_dimensions(shaped(system, "origin", (dimensions,)))
    yield from type_chunks("particles", shaped(system, "types", (count,), None))
    for name, chunk in {"positions": "position", "velocities": "velocity", "images": "image"}.items():
        if getattr(system, name) is not None:
            yield f"particles/{chunk}", in_three_dimensions(shaped(system, name, shape))
    for name, chunk, row in [
        ("masses", "particles/mass", ()),
        ("charges", "particles/charge", ()),
        ("diameters", "particles/diameter", ()),
        ("orientations", "particles/orientation", (4,)),
        ("molecules", "perdure/molecule", ()),
    ]:
        if getattr(system, name) is not None:
            yield chunk, shaped(system, name, (count, *row))
    yield from term_chunks(system)


def term_chunks(system: System) -> Iterator[tuple[str, ArrayLike]]:
    for term, (size, name) in TERMS.items():
        members = getattr(system, f"{term}s", None)
        if members is None or (count := len(members)) == 0:
            continue
        yield f"{name}/group", shaped(system, f"{term}s", (count, size))
        if term != "constraint":
            yield from type_chunks(name, shaped(system, f"{term}_types", (count,), None))
        elif system.constraint_lengths is None:
            raise BadInput("System.constraints need constraint_lengths")
        else:
            yield f"{name}/N", np.array([count], np.uint32)
            yield f"{name}/value", shaped(system, "constraint_lengths", (count,))


def write_gsd(chunks: Iterable[tuple[str, ArrayLike]], path: Path, title: str = "python") -> None:
    with gsd.fl.open(str(path), "w", application=title, schema="hoomd", schema_version=[1, 4]) as file:
        for name, values in chunks:
            file.write_chunk(name, np.array(values, order="C"))
        file.end_frame()


def write_frame(frame: Frame, path: Path) -> None:
    topology, dimensions = frame.topology, frame.topology.dimensions
    lost = ["forces"] if tomllib.loads(topology.force_field).get("force") else []
    lost += [name for name in ("crossterms", "exclusions", "virtual_sites") if len(getattr(topology, name))]
    if lost:
        raise BadInput(
            f"a frame as a system would lose its {', '.join(lost)}; give `run.checkpoint` as system.file"
        )
    vectors = {"velocities": frame.fields.get("velocity"), "images": frame.fields.get("image")}
    constants = {each.name for each in fields(System)} & {each.name for each in fields(topology)}
    given: dict[str, Any] = {
        name: values[:, :dimensions] for name, values in vectors.items() if values is not None
    }
    given |= {name: getattr(topology, name) for name in constants}
    system = System(
        frame.positions[:, :dimensions],
        frame.box[:dimensions, :dimensions],
        origin=frame.origin[:dimensions],
        orientations=frame.fields.get("orientation"),
        **given,
    )
    # The step gives the new run noise of its own.
    more = [("log/particles/id", topology.ids), ("configuration/step", np.array([frame.step], np.uint64))]
    boundary = " ".join(
        "p" if is_periodic or axis >= dimensions else "f"
        for axis, is_periodic in enumerate(topology.periodic)
    )
    write_gsd([*gsd_chunks(system), *more], path, f"python, units = {topology.units}, boundary = {boundary}")


def write_atoms(atoms: Any, path: Path) -> None:
    import ase.io

    plain = atoms.copy()
    plain.info = {"units": atoms.info.get("units", "metal")}  # so that a config in reduced units is refused
    if "dimensions" in atoms.info:
        plain.info["dimensions"] = atoms.info["dimensions"]
    if atoms.get_celldisp().any():
        plain.info["Origin"] = atoms.get_celldisp().ravel()
    if plain.has("type_name"):  # from Frame.to_ase: it holds until an atom is given an element
        names = np.char.replace(plain.arrays.pop("type_name").astype(str), " ", "_")
        plain.set_array("type_name", np.where(plain.numbers == 0, names, plain.get_chemical_symbols()))
    # ASE would drop most constraints from the file. Marked as fixed atoms, they are refused unless ignored.
    plain.set_constraint()
    if atoms.constraints:
        plain.set_array("move_mask", np.zeros(len(plain), bool))
    ase.io.write(path, plain, format="extxyz")


def write_system(system: object, folder: Path) -> dict[str, Path]:
    """Writes any kind of system into the folder. Returns the files by their keys in the config's `system`."""
    path, labels, count = folder / "system.gsd", None, 0
    if isinstance(system, OpenMMSystem):
        return system.write(folder)
    if isinstance(system, System):
        write_gsd(gsd_chunks(system), path)
        labels, count = system.labels, np.shape(system.positions)[0]
    elif isinstance(system, Frame):
        write_frame(system, path)
        labels, count = system.topology.labels, len(system.topology.ids)
    elif isinstance(system, gsd.hoomd.Frame):
        with gsd.hoomd.open(path := folder / HOOMD_FILE, "w") as file:
            file.append(system)
    elif getattr(system, "ase_objtype", None) == "atoms":
        write_atoms(system, path := folder / "system.xyz")
    else:
        raise BadInput(
            "a system is a System, a Frame, ASE's Atoms, a GSD frame, or OpenMM's System, Context or "
            f"Simulation, not a {type(system).__name__}"
        )
    return {"file": path} | ({"pdb": write_labels(labels, count, folder / "labels.pdb")} if labels else {})
