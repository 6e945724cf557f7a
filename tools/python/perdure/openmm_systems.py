"""OpenMM's objects, as the XML that the engine reads. OpenMM is imported only when one is given."""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from perdure.errors import BadInput
from perdure.labels import Labels, write_labels


@dataclass(frozen=True, eq=False)
class OpenMMSystem:
    """What `from_openmm` gives. It is a copy, which later changes to OpenMM's objects do not reach."""

    particles: int
    system: str = field(repr=False)
    state: str | None = field(repr=False)
    labels: Labels | None = field(repr=False)

    def write(self, folder: Path) -> dict[str, Path]:
        """The files, by their keys in the config's `system`."""
        files = {}
        for key, text in {"file": self.system, "state": self.state}.items():
            if text is not None:
                files[key] = folder / f"{key}.xml"
                files[key].write_text(text, encoding="utf-8")
        if self.labels is not None:
            files["pdb"] = write_labels(self.labels, self.particles, folder / "labels.pdb")
        return files


def is_from_openmm(value: object) -> bool:
    """Whether it is a System, a Context or a Simulation."""
    openmm, app = sys.modules.get("openmm"), sys.modules.get("openmm.app")
    kinds = (openmm.System, openmm.Context) if openmm else ()
    return isinstance(value, kinds) or (app is not None and isinstance(value, app.Simulation))


def in_nanometres(vectors: Any) -> Any:
    """Also takes a list of quantities. One array is far quicker to convert than each vector."""
    from openmm import unit

    if unit.is_quantity(vectors):
        factor = vectors.unit.conversion_factor_to(unit.nanometer)
        return factor * np.array(vectors.value_in_unit(vectors.unit), float)
    if len(vectors) and unit.is_quantity(vectors[0]):
        return np.array([vector.value_in_unit(unit.nanometer) for vector in vectors], float)
    return np.array(vectors, float)


def state_at(system: Any, positions: Any) -> str:
    """OpenMM makes a State only from a Context, which takes seconds to set up."""
    try:
        rows = in_nanometres(positions)
    except (TypeError, ValueError) as error:
        raise BadInput(f"the state must be a State of OpenMM, or positions: {error}") from None
    if rows.shape != (shape := (system.getNumParticles(), 3)):
        raise BadInput(f"the System needs positions of the shape {shape}, but these have {rows.shape}")

    def elements(names: Any, vectors: Any) -> str:
        pairs = zip(names, vectors.tolist(), strict=True)
        return "".join(f'<{name} x="{x!r}" y="{y!r}" z="{z!r}"/>\n' for name, (x, y, z) in pairs)

    box = elements("ABC", in_nanometres(system.getDefaultPeriodicBoxVectors()))
    return (
        '<?xml version="1.0" ?>\n<State stepCount="0" time="0" type="State" version="1">\n'
        f"<PeriodicBoxVectors>\n{box}</PeriodicBoxVectors>\n"
        f"<Positions>\n{elements(['Position'] * len(rows), rows)}</Positions>\n</State>\n"
    )


def labels_of(topology: Any) -> Labels:
    from openmm.app import PDBFile

    standard = set(PDBFile._standardResidues) - {"HOH"}
    atoms = list(topology.atoms())
    residues = [atom.residue for atom in atoms]
    return Labels(
        [atom.name for atom in atoms],
        residue_names=[residue.name for residue in residues],
        residue_numbers=[
            int(residue.id) if str(residue.id).lstrip("-").isdecimal() else residue.index + 1
            for residue in residues
        ],
        chains=[str(residue.chain.id) for residue in residues],
        elements=[atom.element.symbol if atom.element else "" for atom in atoms],
        insertion_codes=[residue.insertionCode for residue in residues],
        is_hetero=[residue.name not in standard for residue in residues],
    )


def from_openmm(system: Any, state: Any = None, topology: Any = None) -> OpenMMSystem:
    """Copies a System of OpenMM, or that of a Context or a Simulation, to be the system of a run.

    `state` is a State, or positions (plain numbers are in nm), or a PDBFile or a Modeller, which has a
    topology too. `topology` names the atoms and residues. A Context or a Simulation supplies what it has.
    """
    if not is_from_openmm(system):
        raise BadInput(
            f"from_openmm takes a System, a Context or a Simulation of OpenMM, not a {type(system).__name__}"
        )
    import openmm

    if topology is None:
        topology = getattr(state, "topology", None) or getattr(system, "topology", None)
    context = getattr(system, "context", system)
    if isinstance(context, openmm.Context):
        system = context.getSystem()
        if state is None:
            state = context.getState(getPositions=True, getVelocities=True, getParameters=True)
    count = system.getNumParticles()
    if topology is not None and topology.getNumAtoms() != count:
        raise BadInput(f"the topology has {topology.getNumAtoms()} atoms, but the System has {count}")
    if isinstance(state, openmm.State):
        state = openmm.XmlSerializer.serialize(state)
    elif state is not None:
        state = state_at(system, getattr(state, "positions", state))
    labels = None if topology is None else labels_of(topology)
    return OpenMMSystem(count, openmm.XmlSerializer.serialize(system), state, labels)
