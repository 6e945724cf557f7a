"""Against NIST, LAMMPS and a loop over all pairs. With -rP, the errors are printed."""

import csv
import json
import shutil

import numpy as np
import pytest
from support.engine import call, reference, run, thermo
from support.forces import measure, relative_error
from support.lennard_jones import (
    LJ,
    all_pairs,
    config_for,
    scattered,
    write_data,
)

NVE = '[[stage]]\nsteps = {}\ndt = 0.005\nintegrator = {{ kind = "nve" }}\n[thermo]\nevery = {}\n'


def within(tolerance, what, ours, theirs):
    error = relative_error(np.asarray(ours), np.asarray(theirs))
    print(f"{what}: {error:.1e}")
    assert error <= tolerance, what


def table(name):
    with open(reference(name), newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("index", range(6))
def test_nist_cuboid_energies_and_virials(tmp_path, device, index):
    row = table("nist_lj/expected.csv")[index]
    lines = reference(f"nist_lj/{row['file']}").read_text().splitlines()
    data = write_data(tmp_path / "nist.data", lines[0].split(), np.loadtxt(lines[2:])[:, 1:])
    shift = "force" if row["scheme"] == "force_shifted" else "none"
    config = config_for(data, f'{LJ}cutoff = {row["rc"]}\nshift = "{shift}"\n')
    report, _ = measure(config, device)
    within(5e-6, "energy", report["potential_energy"], float(row["U_pair_recomputed"]))
    virial = sum(report["virial"][axes] for axes in ("xx", "yy", "zz"))
    within(1e-5, "virial", virial, float(row["W_pair_recomputed"]))
    if shift == "none":
        corrected, _ = measure(config, device, "--set", "force.0.tail_correction=true")
        tail = corrected["potential_energy"] - report["potential_energy"]
        within(5e-6, "tail", tail, float(row["U_lrc_recomputed"]))


def test_a_liquid_has_the_forces_of_lammps(tmp_path, device):
    config = config_for(reference("lammps_data/wca.data"), f"{LJ}cutoff = 2.5\n", tmp_path)
    report, forces = measure(config, device)
    expected = json.loads(reference("lammps_data/wca.expected.json").read_text())
    within(1e-6, "energy", report["potential_energy"], expected["potential_energy"]["total"])
    within(
        1e-5,
        "forces",
        forces,
        np.loadtxt(reference("lammps_data/wca.forces.csv"), delimiter=",", skiprows=1)[:, 1:],
    )


@pytest.mark.unsanitized
def test_a_melt_follows_lammps_for_a_hundred_steps(tmp_path, device):
    config = config_for(
        reference("trajectories/lj_melt_4000.data"), f"{LJ}cutoff = 2.5\n{NVE.format(100, 10)}", tmp_path
    )
    run(config, tmp_path / "run", device=device)
    ours, theirs = thermo(tmp_path / "run")[-1], table("trajectories/lj_melt_4000.thermo.csv")[-1]
    assert ours["step"] == float(theirs["step"]) == 100
    names = {"temperature": "temperature", "potential_energy": "potential", "total_energy": "total"}
    for name, their_name in {**names, "pressure": "pressure", "pressure_xx": "pxx"}.items():
        within(1e-4, name, ours[name], float(theirs[their_name]))


LAMMPS_DRIFT = """
read_data {data}
pair_style lj/smooth/linear 2.5
pair_coeff 1 1 1 1
neigh_modify every 1 delay 0 check yes
fix 1 all nve
thermo_style custom step etotal
thermo_modify norm no format float %.12g
thermo 10
run {steps}
"""


@pytest.mark.unsanitized
@pytest.mark.skipif(not shutil.which("lmp"), reason="needs LAMMPS")
def test_energy_drifts_no_more_than_twice_as_far_as_in_lammps(tmp_path):
    """Drift is a random walk, so it is measured as the mean square change over many windows of 200 steps."""
    data, steps = reference("lammps_data/wca.data"), 10_000
    run(
        config_for(data, f'{LJ}cutoff = 2.5\nshift = "force"\n{NVE.format(steps, 10)}', tmp_path),
        tmp_path / "run",
        "--threads",
        1,
    )
    ours = np.array([row["total_energy"] for row in thermo(tmp_path / "run")])

    bare = tmp_path / "bare.data"
    sections = data.read_text().split("\n\n")
    coefficients = next(i for i, section in enumerate(sections) if section.startswith("Pair Coeffs"))
    bare.write_text("\n\n".join(sections[:coefficients] + sections[coefficients + 2 :]))
    (tmp_path / "in").write_text(LAMMPS_DRIFT.format(data=bare, steps=steps))
    # So that Open MPI starts no daemon and looks for no network.
    alone = {"OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_btl": "self", "OMPI_MCA_pml": "ob1"}
    log = call("lmp", "-in", "in", "-log", "none", cwd=tmp_path, env=alone).stdout
    theirs = np.loadtxt(log[log.index("Step") : log.index("Loop time")].splitlines()[1:])[:, 1]
    assert ours[0] == pytest.approx(theirs[0], rel=1e-6)

    for name, drift in {
        "over 200 steps": lambda energy: np.sqrt(np.mean((energy[20:] - energy[:-20]) ** 2)),
        "from the start": lambda energy: np.abs(energy - energy[0]).max(),
    }.items():
        print(f"drift a particle {name}: {drift(ours) / 500:.2e}, LAMMPS {drift(theirs) / 500:.2e}")
        assert drift(ours) <= 2 * drift(theirs)


def check_against_all_pairs(tmp_path, device, edges, positions):
    config = config_for(write_data(tmp_path / "system.data", edges, positions), f"{LJ}cutoff = 2.5\n")
    report, forces = measure(config, device)
    energy, expected = all_pairs(edges, positions, 1, 1, 2.5)
    assert report["potential_energy"] == pytest.approx(energy, rel=1e-5, abs=1e-5)
    assert np.linalg.norm(forces - expected) <= 1e-5 * np.linalg.norm(expected)


BOXES = {
    "roomy": [9, 10, 11],
    "barely two cutoffs": [5.0001, 5.0001, 19],
    "exactly two cutoffs": [19, 5, 5],
    "tilted": [9, 10, 11, 3, -2, 4],
    "tilted and tight": [5.6, 5.1, 19, 2, 0.5, -1],
}


@pytest.mark.parametrize("box", BOXES)
@pytest.mark.parametrize("count", [1, 2, 31, 33, 257])
def test_forces_equal_those_of_all_pairs(tmp_path, device, box, count):
    positions = scattered(BOXES[box], count, np.random.default_rng(count))
    if count == 2:
        positions[1] = positions[0] + [0.6, -0.5, 0.7]
    check_against_all_pairs(tmp_path, device, BOXES[box], positions)


def test_particles_on_and_far_outside_the_faces(tmp_path, device):
    random = np.random.default_rng(1)
    lattice = np.indices((7, 7, 7)).reshape(3, -1).T * 1.125
    positions = np.where(lattice == 0, 0, lattice + random.uniform(-0.1, 0.1, lattice.shape))
    positions += 7.875 * random.choice([0, 1, -1, 1000, -50_000], positions.shape)
    check_against_all_pairs(tmp_path, device, [7.875] * 3, positions)


@pytest.mark.parametrize("side", [40, 400])
def test_a_cluster_across_the_corner_of_an_empty_box(tmp_path, device, side):
    positions = scattered([9, 9, 9], 450, np.random.default_rng(side)) - 4.5
    check_against_all_pairs(tmp_path, device, [side] * 3, positions)


def test_each_pair_of_types_has_its_own_parameters_cutoff_and_shift(tmp_path, device):
    random = np.random.default_rng(3)
    edges, types = [8, 9, 10], random.integers(5, size=300)
    positions = scattered(edges, len(types), random)
    epsilon, sigma, cutoff = (
        (m + m.T) / 2 for m in random.uniform([[[0.5]], [[0.7]], [[1.5]]], [[[2]], [[1]], [[4]]], (3, 5, 5))
    )
    text = '[[force]]\nkind = "lj"\nshift = "energy"\n' + "".join(
        f"params.{a + 1}.{b + 1} = {{ epsilon = {epsilon[a, b]}, "
        f"sigma = {sigma[a, b]}, cutoff = {cutoff[a, b]} }}\n"
        for a in range(5)
        for b in range(a + 1)
    )
    report, forces = measure(
        config_for(write_data(tmp_path / "mix.data", edges, positions, types + 1), text), device
    )

    epsilon, sigma, cutoff = (matrix[types][:, types] for matrix in (epsilon, sigma, cutoff))
    energy, expected = all_pairs(edges, positions, epsilon, sigma, cutoff)
    apart = positions[:, None] - positions[None]
    distance = np.linalg.norm(apart - np.rint(apart / edges) * edges, axis=-1)
    at_cutoff = 4 * epsilon * ((sigma / cutoff) ** 12 - (sigma / cutoff) ** 6)
    within(
        1e-5,
        "energy",
        report["potential_energy"],
        energy - at_cutoff[(distance > 0) & (distance < cutoff)].sum() / 2,
    )
    within(1e-5, "forces", forces, expected)
