"""Each analysis against freud or numpy on the run's own trajectory, and against theory."""

import itertools

import freud
import h5py
import numpy as np
import pytest
from support.analysis import table
from support.dynamics import npt, simulate, stage, thermostat
from support.lennard_jones import cell_of, write_data
from support.outputs import checkpoints

SOFT = {"kind": "cosine_core", "cutoff": 1.2, "a": 8.0}
HEAT = thermostat("langevin", 1.0, 2.0, kinetic_energy="whole_step")  # as frames have it
TWO_TYPES = {"A": {"fraction": 0.7}, "B": {"fraction": 0.3, "mass": 3.0}}
WALLS = {"kind": "soft_wall", "axis": "y", "k": 500.0, "range": 1.0}

freud.set_num_threads(1)


def tilted(folder):
    edges, random = (6.1, 7.3, 8.2, 1.5, -1.0, 2.0), np.random.default_rng(1)
    positions = random.random((300, 3)) @ cell_of(edges)
    write_data(folder / "tilted.data", edges, positions, random.integers(1, 3, 300))
    return {"file": str(folder / "tilted.data"), "temperature": 1.0}


def mixture(box, **more):
    return {"particles": 300, "box": box, "types": TWO_TYPES, "temperature": 1.0, **more}


SCENES = {
    "tilted": lambda folder: (tilted(folder), [SOFT], stage(200, HEAT, 0.02)),
    "flat": lambda _: (mixture([17.0, 21.0], dimensions=2), [SOFT], stage(200, HEAT, 0.02)),
    "barostat": lambda _: (mixture([6.1, 7.3, 8.2]), [SOFT], stage(200, npt(1.0, 6.0), 0.01)),
    "slit": lambda _: (
        mixture([7.0, 9.0, 8.0], periodic=[True, False, True], min_distance=0.5),
        [SOFT, WALLS],
        stage(200, HEAT, 0.01),
    ),
}


class Scene:
    """A run with a frame for each sample. Averages skip the first frame."""

    def __init__(self, folder, name, device, *analyses):
        system, forces, only_stage = SCENES[name](folder)
        analyses = [{"every": 10, **analysis} for analysis in analyses]
        self.run = simulate(
            folder / "run", system, forces, [only_stage], device, frames=10, analysis=analyses
        )
        self.dt, self.dimensions = only_stage["dt"], system.get("dimensions", 3)
        self.periodic = np.array(system.get("periodic", [True] * 3)) & (np.arange(3) < self.dimensions)
        self.edges, self.origins = self.run.frames("box/edges"), self.run.frames("box/origin")
        if self.dimensions == 2:
            self.edges[:, 2, 2] = 1
        self.volumes = np.linalg.det(self.edges)
        self.shares = (self.run.frames("position") - self.origins[:, None]) @ np.linalg.inv(self.edges)
        names = "12" if "file" in system else "AB"
        self.types = {name: self.run.constant("species") == i for i, name in enumerate(names)}
        self.everyone = np.ones(self.shares.shape[1], bool)

    def table(self, name):
        return table(self.run.directory, name)

    def species(self):
        return [("", self.everyone), *((f"_{name}", chosen) for name, chosen in self.types.items())]

    def pairs(self):
        yield "", self.everyone, self.everyone
        for a, b in itertools.combinations_with_replacement(self.types, 2):
            yield f"_{a}_{b}", self.types[a], self.types[b]

    def for_freud(self, frame):
        """The box, and the positions about its centre. A non-periodic axis is made too long to wrap."""
        stretch = np.where(self.periodic | (np.arange(3) >= self.dimensions), 1, 3)
        edges = self.edges[frame] * stretch[:, None]
        positions = (self.shares[frame] / stretch - 0.5) @ edges
        positions[:, self.dimensions :] = 0
        if self.dimensions == 2:
            return freud.Box(edges[0, 0], edges[1, 1], is2D=True), positions
        return freud.Box.from_matrix(edges.T), positions


@pytest.mark.parametrize("name", SCENES)
def test_rdf_agrees_with_freud(tmp_path, device, name):
    radii = {"near": 1.0, "far": 2.6}  # of many cells, and of almost half the box
    plain = {"kind": "rdf", "bins": 13, "correct_for_walls": False}
    analyses = [plain | {"name": key, "r_max": r_max} for key, r_max in radii.items()]
    scene = Scene(tmp_path, name, device, *analyses)
    for (key, r_max), (suffix, a, b) in itertools.product(radii.items(), scene.pairs()):
        curves = []
        for frame in range(1, 21):
            box, positions = scene.for_freud(frame)
            rdf = freud.density.RDF(13, r_max, normalization_mode="finite_size" if a is b else "exact")
            rdf.compute((box, positions[a]), None if a is b else positions[b])
            curves.append(rdf.rdf * scene.volumes[frame] / box.volume)
        ours = scene.table(key)
        assert ours["r"] == pytest.approx(rdf.bin_centers) and (ours["samples"] == 20).all()
        # Single precision may put one of the thousands of pairs in the next bin.
        assert ours["g" + suffix] == pytest.approx(np.mean(curves, axis=0), rel=2e-3, abs=1e-3)


def test_rdf_skips_the_bins_that_a_shrinking_box_has_no_room_for(tmp_path, device):
    squeeze = stage(100, HEAT, box={"lengths": [6.0, 6.0, 6.0]})
    rdf = {"kind": "rdf", "every": 25, "r_max": 4.0, "bins": 16, "by_type": False}
    simulate(
        tmp_path / "run", mixture([8.0] * 3) | {"particles": 1000}, [], [squeeze], device, analysis=[rdf]
    )
    ours = table(tmp_path / "run", "rdf")
    assert list(ours) == ["r", "g", "samples"]
    assert list(ours["samples"]) == [4] * 12 + [3, 2, 1]
    assert ours["g"][6:] == pytest.approx(1, abs=0.03)


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", SCENES)
def test_structure_factor_takes_every_allowed_vector_of_a_small_shell(tmp_path, device, name):
    analysis = {"kind": "structure_factor", "k_max": 4.5, "bins": 9, "vectors": 200}
    scene = Scene(tmp_path, name, device, analysis)
    ranges = [range(-16, 17) if periodic else [0] for periodic in scene.periodic]
    waves = np.array([n for n in itertools.product(*ranges) if n > (0, 0, 0)])
    lengths = np.linalg.norm(2 * np.pi * np.linalg.inv(scene.edges[1:]) @ waves.T, axis=1)
    shells = np.ceil(lengths[0] / 0.5)
    waves, lengths, shells = waves[shells <= 9], lengths[:, shells <= 9], shells[shells <= 9]
    phases = np.exp(2j * np.pi * scene.shares[1:] @ waves.T)

    def by_shell(values):
        return [values[:, shells == shell].mean() for shell in np.unique(shells)]

    ours = scene.table("structure_factor")
    assert list(ours["count"]) == list(np.unique(shells, return_counts=True)[1])
    assert ours["k"] == pytest.approx(by_shell(lengths), rel=1e-6)
    for suffix, a, b in scene.pairs():
        products = (phases[:, a].sum(axis=1) * phases[:, b].sum(axis=1).conj()).real
        assert ours["S" + suffix] == pytest.approx(by_shell(products / np.sqrt(a.sum() * b.sum())), abs=1e-5)


@pytest.mark.unsanitized
def test_structure_factor_agrees_with_freud(tmp_path, device):
    """freud takes one octant of the vectors, so it gets four mirror images, and shells so thin that most hold
    only the mirror images of one vector."""
    analysis = {"kind": "structure_factor", "every": 10, "k_max": 4.0, "bins": 400}
    lengths = np.array([6.1, 7.3, 8.2])
    system, stages = mixture(list(lengths)), [stage(50, HEAT, 0.02)]
    run = simulate(tmp_path / "run", system, [SOFT], stages, device, frames=10, analysis=[analysis])
    direct = freud.diffraction.StaticStructureFactorDirect(400, 4.0)
    for positions, mirror in itertools.product(
        run.frames("position")[1:], itertools.product([1, -1], repeat=2)
    ):
        direct.compute((freud.Box(*lengths), (positions - lengths / 2) * (*mirror, 1)), reset=False)
    octant = np.array(list(itertools.product(range(6), repeat=3))) * 2 * np.pi / lengths
    lone = np.flatnonzero(np.histogram(np.linalg.norm(octant, axis=1), direct.bin_edges)[0] == 1)
    ours = table(run.directory, "structure_factor")
    theirs = dict(zip(lone, direct.S_k[lone], strict=True))
    compared = [
        (s, theirs[k // 0.01]) for k, s in zip(ours["k"], ours["S"], strict=True) if k // 0.01 in theirs
    ]
    assert len(compared) > 40
    assert np.array(compared)[:, 0] == pytest.approx(np.array(compared)[:, 1], abs=2e-5)


def test_a_huge_shell_gives_a_bounded_choice_of_vectors_in_all_directions(tmp_path, device):
    analysis = {"kind": "structure_factor", "every": 1, "k_max": 10.0, "bins": 4, "vectors": 500}
    simulate(tmp_path / "run", mixture([9000.0] * 3), [], [stage(1, HEAT)], device, analysis=[analysis])
    ours = table(tmp_path / "run", "structure_factor")
    assert (ours["count"] == 500).all() and ours["S"] == pytest.approx(1, abs=0.2)
    with h5py.File(checkpoints(tmp_path / "run")[-1]) as file:
        waves = file["state/analysis/structure_factor/waves"][()].reshape(-1, 3).astype(float)
    assert len(np.unique(waves, axis=0)) == 2000
    directions = waves / np.linalg.norm(waves, axis=1)[:, None]
    assert directions.T @ directions / 2000 == pytest.approx(np.eye(3) / 3, abs=0.03)


def origins_of(lag, last):
    """As docs/analysis.md gives them, in samples."""
    return np.arange(0, last - lag + 1, max(8, 2 ** int(np.ceil(np.log2(lag)))))


@pytest.mark.parametrize("name", SCENES)
def test_displacements_agree_with_numpy(tmp_path, device, name):
    scene = Scene(
        tmp_path,
        name,
        device,
        {"kind": "msd", "non_gaussian": True, "remove_drift": True},
        {"kind": "self_scattering", "k": [2.0, 7.25], "max_lag": 120, "remove_drift": False},
    )
    unwrapped, masses, d = (
        scene.shares + scene.run.frames("image"),
        scene.run.constant("mass"),
        scene.dimensions,
    )
    msd, scattering = scene.table("msd"), scene.table("self_scattering")
    assert list(msd["lag"] / 10) == [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20]
    assert list(scattering["lag"]) == list(msd["lag"][:10])
    assert msd["lag_time"] == pytest.approx(msd["lag"] * scene.dt)
    for row, lag in enumerate(msd["lag"].astype(int) // 10):
        origins = origins_of(lag, 20)
        assert msd["origins"][row] == len(origins)
        moves = (unwrapped[origins + lag] - unwrapped[origins]) @ scene.edges[origins + lag]
        squares = ((moves - np.average(moves, axis=1, weights=masses)[:, None]) ** 2).sum(axis=2)
        for suffix, chosen in scene.species():
            second, fourth = squares[:, chosen].mean(), (squares[:, chosen] ** 2).mean()
            assert msd["msd" + suffix][row] == pytest.approx(second, rel=1e-5)
            assert msd["alpha2" + suffix][row] == pytest.approx(
                d * fourth / (d + 2) / second**2 - 1, abs=1e-5
            )
            for k in (2, 7.25) if lag <= 12 else ():
                expected = np.cos(k * moves[:, chosen, :d]).mean()
                assert scattering[f"Fs_k{k}{suffix}"][row] == pytest.approx(expected, abs=1e-5)


@pytest.mark.unsanitized
def test_msd_agrees_with_freud(tmp_path, device):
    """Of a gas, which is in equilibrium from the start, so that all time origins are alike."""
    analysis = {"kind": "msd", "every": 10}
    stages = [stage(400, HEAT, 0.05)]
    run = simulate(tmp_path / "run", tilted(tmp_path), [], stages, device, frames=10, analysis=[analysis])
    ours, box = table(run.directory, "msd"), freud.Box.from_matrix(run.frames("box/edges")[0].T)
    positions, images = run.frames("position"), run.frames("image").astype(int)
    assert images.any()
    lags = ours["lag"].astype(int) // 10
    curves = {i: freud.msd.MSD(box, "direct").compute(positions[i:], images[i:]).msd for i in range(0, 40, 8)}
    same_origins = [np.mean([curves[i][lag] for i in origins_of(lag, 40)]) for lag in lags]
    assert ours["msd"] == pytest.approx(same_origins, rel=1e-5)
    every_origin = freud.msd.MSD(box, "window").compute(positions, images).msd[lags]
    assert (abs(ours["msd"] / every_origin - 1) < 3 * np.sqrt(2 / (3 * 300 * ours["origins"]))).all()


@pytest.mark.unsanitized
@pytest.mark.parametrize(("particles", "dimensions", "steps"), [(1, 3, 40_000), (200, 2, 400)])
def test_a_free_brownian_particle_gives_its_diffusion_constant(
    tmp_path, device, particles, dimensions, steps
):
    system = {"particles": particles, "box": [1.0] * dimensions, "dimensions": dimensions}
    stages = [stage(steps, {"kind": "brownian", "temperature": 1.5, "friction": 2.0}, dt=1e-3)]
    analyses = [{"kind": "msd", "every": 1}, {"kind": "self_scattering", "every": 1, "k": 5.0}]
    simulate(tmp_path / "run", system, [], stages, device, every=0, analysis=analyses)
    msd, scattering = table(tmp_path / "run", "msd"), table(tmp_path / "run", "self_scattering")
    draws = particles * dimensions * msd["origins"]  # independent, normal displacements
    assert draws.max() >= 15_000
    diffusion = msd["msd"] / (2 * dimensions * msd["lag_time"])
    assert (abs(diffusion / 0.75 - 1) < 4 * np.sqrt(2 / draws)).all()
    assert (abs(scattering["Fs"] - np.exp(-25 * 0.75 * msd["lag_time"])) < 4 * np.sqrt(0.5 / draws)).all()


@pytest.mark.parametrize("name", SCENES)
def test_density_profile_agrees_with_numpy(tmp_path, device, name):
    analysis = {"kind": "density_profile", "axis": "y", "bins": 7, "remove_drift": False}
    scene = Scene(tmp_path, name, device, analysis, analysis | {"name": "some", "group": {"ids": [11, 60]}})
    ranks = np.arange(300)
    for key, group in {"density_profile": scene.everyone, "some": (ranks >= 10) & (ranks < 60)}.items():
        ours = scene.table(key)
        middles = scene.origins[1:, 1, None] + scene.edges[1:, 1, 1, None] * (np.arange(7) + 0.5) / 7
        assert ours["y"] == pytest.approx(middles.mean(axis=0), abs=1e-5)
        for suffix, chosen in scene.species():
            counts = np.array(
                [np.histogram(frame[chosen & group, 1], 7, (0, 1))[0] for frame in scene.shares]
            )
            assert ours["density" + suffix] == pytest.approx(
                (7 * counts / scene.volumes[:, None])[1:].mean(axis=0)
            )


def test_chain_sizes_agree_with_numpy(tmp_path, device):
    """The chains are longer than the box, and their A blocks are chains too."""
    types = {"A": {"mass": 1.0}, "B": {"mass": 4.0}}
    system = {"chains": 6, "chain_length": 30, "box": [4.0] * 3, "bond_length": 1.0, "fold_distance": 1.8}
    system |= {"types": types, "sequence": ["A"] * 20 + ["B"] * 10, "temperature": 1.0}
    analysis = {"kind": "chain_size", "every": 10}
    analyses = [analysis, analysis | {"name": "blocks", "group": {"types": ["A"]}}]
    springs = {"kind": "harmonic_bond", "k": 200.0, "r0": 1.0}
    run = simulate(
        tmp_path / "run", system, [springs], [stage(50, HEAT)], device, frames=10, analysis=analyses
    )
    for key, length in {"chain_size": 30, "blocks": 20}.items():
        beads, masses = run.unwrapped()[1:].reshape(5, 6, 30, 3)[:, :, :length], run.constant("mass")[:length]
        offsets = beads - np.average(beads, axis=2, weights=masses)[:, :, None]
        gyration = np.average((offsets**2).sum(axis=3), axis=2, weights=masses)
        ours = table(run.directory, key)
        assert [list(ours[column]) for column in ("length", "count", "samples")] == [[length], [6], [5]]
        for column, sizes in {
            "Rg2": gyration,
            "Ree2": ((beads[:, :, -1] - beads[:, :, 0]) ** 2).sum(2),
        }.items():
            assert ours[column] == pytest.approx(sizes.mean(), rel=1e-5)
            assert ours[column + "_error"] == pytest.approx(sizes.mean(axis=0).std(ddof=1) / 6**0.5, rel=1e-4)


def test_rings_and_stars_have_no_ends_and_need_no_image_flags(tmp_path, device):
    square = [(9.5, 1, 1), (0.5, 1, 1), (0.5, 2, 1), (9.5, 2, 1)]
    star = [(5, 5, 0), (6, 5, 0), (4, 5, 0), (5, 5, 1), (5, 5, 9)]
    bent = [(3, 9.5, 3), (3, 0.5, 3), (3, 9.5, 4)]  # whose middle bead comes first
    bonds = [(1, 2), (2, 3), (3, 4), (4, 1), (5, 6), (5, 7), (5, 8), (5, 9), (10, 11), (12, 10), (10, 12)]
    atoms = [f"{i} 1 1 {x} {y} {z}" for i, (x, y, z) in enumerate([*square, *star, *bent, (7, 7, 7)], 1)]
    lines = ["", "", "13 atoms", "11 bonds", "1 atom types", "1 bond types"]
    lines += [f"0 10 {axis}lo {axis}hi" for axis in "xyz"] + ["", "Atoms # bond", "", *atoms, "", "Bonds", ""]
    lines += [f"{i} 1 {a} {b}" for i, (a, b) in enumerate(bonds, 1)]
    (tmp_path / "shapes.data").write_text("\n".join(lines) + "\n")
    system, analysis = {"file": "shapes.data", "ignore": ["bonds"]}, {"kind": "chain_size", "every": 1}
    simulate(tmp_path / "run", system, [], [stage(2, {"kind": "nve"})], device, analysis=[analysis])
    ours = table(tmp_path / "run", "chain_size")
    assert list(ours["length"]) == [3, 4, 5]
    assert ours["Rg2"] == pytest.approx([4 / 9, 1 / 2, 4 / 5])
    assert ours["Ree2"] == pytest.approx([2, np.nan, np.nan], nan_ok=True)


def test_pressure_tensor_agrees_with_numpy(tmp_path, device):
    scene = Scene(tmp_path, "tilted", device)
    apart = scene.shares[-1][:, None] - scene.shares[-1][None]
    apart = ((apart - np.rint(apart)) @ scene.edges[-1])[np.triu_indices(300, 1)]
    r = np.linalg.norm(apart, axis=1)
    force_over_r = (r < 1.2) * 8.0 * np.pi / 1.2 * np.sin(np.pi * r / 1.2) / r
    velocities = scene.run.frames("velocity")[-1]
    kinetic = velocities.T * scene.run.constant("mass") @ velocities
    expected = (kinetic + apart.T * force_over_r @ apart) / scene.volumes[-1]
    for a, b in itertools.combinations_with_replacement(range(3), 2):
        assert scene.run[f"pressure_{'xyz'[a]}{'xyz'[b]}"][-1] == pytest.approx(expected[a, b], abs=1e-5)
