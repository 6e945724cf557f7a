"""OpenMM's objects as the system of a run."""

import os
import re
import shlex
import sys
from pathlib import Path

import ase.io
import MDAnalysis
import numpy as np
import openmm
import perdure
import pytest
from openmm import app, unit
from support import engine

pytestmark = pytest.mark.filterwarnings("ignore:::MDAnalysis")

CPU = {"device": "cpu", "threads": 1, "progress": False}
NVE = {
    "stage": [{"steps": 4, "dt": 0.001, "integrator": {"kind": "nve"}}],
    "trajectory": {"every": 2},
    "thermo": {"every": 2},
}


@pytest.fixture(scope="module")
def simulation():
    """Water with virtual sites and a few ions, in a rhombic dodecahedron."""
    force_field = app.ForceField("amber14/tip4pew.xml")
    model = app.Modeller(app.Topology(), [])
    edges = 1.9 * np.array([[1, 0, 0], [0, 1, 0], [0.5, 0.5, 0.5**0.5]])
    vectors = [openmm.Vec3(*edge) for edge in edges.tolist()]
    model.addSolvent(force_field, "tip4pew", boxVectors=vectors, ionicStrength=0.7 * unit.molar)
    system = force_field.createSystem(model.topology, app.PME, 0.6)
    platform = openmm.Platform.getPlatformByName("CPU")  # Reference misses pairs in so small and tilted a box
    simulation = app.Simulation(
        model.topology, system, openmm.VerletIntegrator(0.001), platform, {"Threads": "1"}
    )
    simulation.context.setPositions(model.positions)
    simulation.context.applyConstraints(1e-10)
    simulation.context.setVelocitiesToTemperature(300, 1)
    return simulation


def state_of(simulation):
    return simulation.context.getState(getPositions=True, getVelocities=True, getEnergy=True)


def test_a_simulation_starts_with_its_energy_and_names(simulation, device):
    run = perdure.run(NVE | {"system": simulation}, "run", **CPU | {"device": device})
    state, first = state_of(simulation), run.trajectory[0]
    assert run.config["units"] == "md"
    assert run.thermo["potential_energy"][0] == pytest.approx(state.getPotentialEnergy()._value, abs=0.5)
    np.testing.assert_allclose(first.unwrapped, state.getPositions(asNumpy=True)._value, atol=1e-5)
    np.testing.assert_allclose(first.velocities, state.getVelocities(asNumpy=True)._value, atol=1e-3)
    atoms = list(simulation.topology.atoms())
    assert list(first.topology.labels.names) == [atom.name for atom in atoms]
    assert list(first.topology.labels.residue_names) == [atom.residue.name for atom in atoms]
    assert len(first.topology.constraints) == simulation.system.getNumConstraints()
    with pytest.raises(perdure.BadInput, match="would lose its forces.*virtual_sites"):
        perdure.run(NVE | {"units": "md", "system": run.last_frame}, "branch", **CPU)


def test_each_way_to_give_it_starts_from_the_same_state(simulation):
    state, system = state_of(simulation), simulation.system
    positions = state.getPositions()
    Path("state.xml").write_text(openmm.XmlSerializer.serialize(state))
    config = engine.write(Path("nve.toml"), 'stage = [{steps = 4, dt = 0.001, integrator = {kind = "nve"}}]')

    def ends(folder, *systems):
        runs = [perdure.run(NVE | {"system": each}, f"{folder}{k}", **CPU) for k, each in enumerate(systems)]
        return {run.digest for run in runs}

    moving = [simulation.context, perdure.from_openmm(system, state), {"file": system, "state": "state.xml"}]
    assert ends("moving", *moving) == {perdure.run(config, system=simulation.context, **CPU).digest}
    spellings = [list(positions), state.getPositions(asNumpy=True)._value]
    resting = [perdure.from_openmm(system, each) for each in spellings]
    assert len(ends("resting", {"file": system, "state": positions}, *resting)) == 1
    in_angstrom = perdure.from_openmm(system, positions.in_units_of(unit.angstrom))
    np.testing.assert_allclose(
        perdure.run(NVE | {"system": in_angstrom}, "angstrom", **CPU).last_frame.unwrapped,
        perdure.open("resting0").last_frame.unwrapped,
        atol=1e-7,
    )


def test_it_is_extended_swept_and_branched_like_any_system(simulation):
    run = perdure.run(NVE | {"system": simulation}, "run", **CPU).extend(steps=2)
    swept = NVE | {"system": simulation, "sweep": {"stage.0.steps": [2, 6]}}
    assert (
        perdure.sweep(swept, "sweep", **CPU)[1].last_frame.positions.tolist()
        == run.last_frame.positions.tolist()
    )
    for name, file in {"checkpoint": run.checkpoint, "frame": "run/trajectory.h5"}.items():
        branch = perdure.run(NVE | {"units": "md", "system": {"file": file}}, name, **CPU)
        energy = branch.thermo["potential_energy"][0]
        assert energy == pytest.approx(run.thermo["potential_energy"][-1], abs=0.5)
        assert list(branch.last_frame.topology.labels.names) == list(run.last_frame.topology.labels.names)


def test_mistakes_are_named_and_leave_nothing(simulation):
    system, positions = simulation.system, state_of(simulation).getPositions()
    for arguments, message in [
        ((simulation.topology,), "not a Topology"),
        ((system, positions[:5]), r"these have \(5, 3\)"),
        ((system, simulation.topology), "a State of OpenMM, or positions"),
        ((system, positions, app.Topology()), "the topology has 0 atoms"),
    ]:
        with pytest.raises(perdure.BadInput, match=message):
            perdure.from_openmm(*arguments)
    for config, message in [
        ({"system": system}, "state"),
        ({"system": simulation, "units": "real"}, '"md"'),
        ({"system": {"file": simulation, "pdb": "other.pdb"}}, "system.pdb names a file"),
    ]:
        with pytest.raises(perdure.BadInput, match=message):
            perdure.run(NVE | config, "run", **CPU)
        assert not Path("run").exists()


def test_every_export_has_the_molecules_with_their_sites(simulation):
    run = perdure.run(NVE | {"system": simulation}, "run", **CPU)
    for name in ("out.psf", "out.pdb", "out.xyz", "out.data"):
        engine.perdure("export", "run", name)
    engine.perdure("export", "run", "out.dcd", "--trajectory")
    from_files, in_memory = MDAnalysis.Universe("out.psf", "out.dcd"), run.trajectory.to_mdanalysis()
    waters = sum(residue.name == "HOH" for residue in simulation.topology.residues())
    for universe in (from_files, in_memory):
        universe.trajectory[-1]
        assert len(universe.residues) == len(universe.atoms.fragments) == simulation.topology.getNumResidues()
        assert sorted(universe.bonds.values(pbc=True).round(3)) == pytest.approx(
            [0.125] * waters + [0.957] * 2 * waters
        )
        assert not universe.select_atoms("name M").masses.any()
    assert from_files.bonds.values(pbc=False).max() < 1
    assert in_memory.dimensions == pytest.approx([19, 19, 19, 60, 60, 90], abs=1e-3)
    in_memory.atoms.unwrap(compound="fragments", reference="com")
    np.testing.assert_allclose(in_memory.atoms.positions, from_files.atoms.positions, atol=1e-4)
    written = app.PDBFile("out.pdb")
    assert [atom.name for atom in written.topology.atoms()] == list(in_memory.atoms.names)
    np.testing.assert_allclose(10 * written.getPositions(True)._value, from_files.atoms.positions, atol=1e-3)

    exported, converted = ase.io.read("out.xyz"), run.last_frame.to_ase()
    np.testing.assert_allclose(exported.positions, converted.positions, atol=1e-9)
    np.testing.assert_allclose(exported.get_velocities(), converted.get_velocities(), atol=1e-6)
    assert list(exported.numbers[:4]) == list(converted.numbers[:4]) == [8, 1, 1, 0]
    assert 0 < MDAnalysis.Universe("out.data").atoms.masses.min() < 1e-20


def test_a_systems_own_constraints_and_labels_arrive_and_pass_to_a_branch():
    labels = perdure.Labels(["N", "CA", "CL"], residue_numbers=[7, 12345, -2], elements=["N", "C", "Cl"])
    positions = [[1, 1, 1], [2.5, 1, 1], [4, 4, 4]]
    system = perdure.System(positions, 9, constraints=[[0, 1]], constraint_lengths=1.5, labels=labels)
    first = perdure.run(NVE | {"system": system}, "first", **CPU).last_frame
    topology = perdure.run(NVE | {"system": first}, "second", **CPU).last_frame.topology
    assert topology.constraints.tolist() == [[0, 1]] and topology.constraint_lengths.tolist() == [1.5]
    np.testing.assert_equal(topology.labels.columns(3), labels.columns(3))


def test_the_package_runs_without_openmm(liquid):
    script = f"""import sys; sys.modules["openmm"] = None; import perdure
perdure.run({liquid} | {{"system": perdure.System([[0, 0, 0], [1, 1, 1]], 9)}}, "run", **{CPU})"""
    engine.call(sys.executable, "-c", script, env={"PYTHONPATH": os.pathsep.join(sys.path)})
    assert perdure.open("run").state == "finished"


def test_the_manual_leads_from_a_pdb_file_to_a_finished_run():
    villin = app.PDBFile(str(Path(app.__file__).parent / "data/test.pdb"))
    model = app.Modeller(villin.topology, villin.positions)
    model.delete(
        atom
        for atom in villin.topology.atoms()
        if atom.residue.index not in (32, 33, 34) or atom.element.symbol == "H"
    )
    app.PDBFile.writeFile(model.topology, model.positions, "peptide.pdb")
    page = (engine.ROOT / "docs/molecules.md").read_text()
    blocks = {
        kind: "".join(re.findall(rf"```{kind}\n(.*?)```", page, re.S)) for kind in ("python", "sh", "toml")
    }
    script = re.sub(r'"steps": [\d_]+', '"steps": 100', blocks["python"])
    script = script.replace(
        '{"every": 5_000, "from_step": 100_000}', '{"every": 100}, "thermo": {"every": 10}'
    )
    script = script.replace('dir="peptide.run"', f'dir="peptide.run", **{CPU}')
    for seed in "12":  # the second call must find the run finished
        environment = {
            "PYTHONPATH": os.pathsep.join(sys.path),
            "PYTHONHASHSEED": seed,
            "OPENMM_CPU_THREADS": "1",
        }
        engine.call(sys.executable, "-c", script, env=environment)
    run = perdure.open("peptide.run")
    assert run.status["attempts"] == 1 and 220 < run.average("temperature").mean < 340

    for line in re.findall(r"^perdure (.*)", blocks["sh"], re.M):
        engine.perdure(*shlex.split(line, comments=True))
    universe = MDAnalysis.Universe("peptide.psf", "peptide.dcd")
    assert list(universe.select_atoms("protein").residues.resnames) == ["GLY", "LEU", "PHE"]
    bonds = {
        tuple(sorted(atom.index for atom in bond)) for bond in app.PDBFile("solvated.pdb").topology.bonds()
    }
    assert set(map(tuple, universe.bonds.indices.tolist())) == bonds
    assert all(universe.bonds.values(pbc=False).max() < 1.7 for _ in universe.trajectory)
    config = engine.write(Path("job.toml"), blocks["toml"])
    engine.run(config, "job.run", "--threads", 1, settings={"stage.0.steps": 0})
    assert engine.thermo(Path("job.run"))[0]["potential_energy"] == pytest.approx(
        run.thermo["potential_energy"][0], rel=1e-5
    )
