"""What a config can do with an OpenMM System, and what is refused."""

import gzip
import lzma
import re

import numpy as np
import pytest
from support.engine import digest_of_run, perdure, reference, run, thermo, write
from support.forces import config_of, measure
from support.input_files import newest_checkpoint, state_of
from support.openmm_files import (
    BOND,
    NONBONDED,
    NVE,
    POSITIONS,
    md_config,
    state_xml,
    system_xml,
    unpack,
    write_files,
)
from support.sweeps import digests, solo_digests, sweep

BAROSTAT = '<Force type="MonteCarloBarostat" pressure="2" temperature="310" frequency="25"/>'
TWO_AXES = """<Force type="MonteCarloAnisotropicBarostat" temperature="310" frequency="25"
pressurex="1" pressurey="1" pressurez="50" scalex="1" scaley="0" scalez="1"/>"""
THERMOSTAT = '<Force type="AndersenThermostat" temperature="310" frequency="2"/>'
TRAP = """<Force type="CustomExternalForce" energy="(x-2)^2">
<Particles><Particle index="1"/></Particles></Force>"""
PDB = """\
CRYST1   20.000   20.000   20.000  90.00  90.00  90.00 P 1           1
HETATM    1  C   CO  A   1      19.500  10.000  10.000  1.00  0.00           C
HETATM    2  O   CO  A   1       0.800  10.000  10.000  1.00  0.00           O
HETATM    3 AR   AR  A   2      19.000  13.700  10.000  1.00  0.00          AR
END
"""


def energies(folder, *forces, **options):
    return measure(md_config(folder, *forces, **options), "cpu", "--threads", 1)[0]["terms"]


def refusal(folder, *forces, **options):
    config = md_config(folder, *forces, **{"stage": [NVE]} | options)
    return run(config, folder / "refused", "--threads", 1, expect=2).stderr


def custom_pairs(energy="1/r^6", method=2, more='<Exclusions><Exclusion p1="1" p2="0"/></Exclusions>'):
    return f"""<Force type="CustomNonbondedForce" name="Soft" energy="{energy}" method="{method}" cutoff=".9">
<PerParticleParameters><Parameter name="a"/></PerParticleParameters>
<Particles><Particle param1="0"/><Particle param1="1"/><Particle param1="2"/></Particles>{more}</Force>"""


def changed(old, new):
    assert old in system_xml()
    return system_xml().replace(old, new)


def site(text):
    return changed('<Particle mass="39.948"/>', f'<Particle mass="0">{text}</Particle>')


def function(kind):
    values = '<Values><Value v="1"/><Value v="2"/></Values>'
    return f'<Functions><Function name="f" type="{kind}">{values}</Function></Functions>'


@pytest.mark.parametrize(
    ("system", "message"),
    [
        (
            system_xml('<Force type="GBSAOBCForce"/>'),
            "system.xml:21: GBSAOBCForce: this class of Force is not",
        ),
        (changed('method="4"', 'method="5"'), "LJPME"),
        (changed('method="4"', 'method="4" includeDirectSpace="0"'), "includeDirectSpace"),
        (changed('method="4"', 'method="4" polarize="1"'), 'NonbondedForce: the attribute "polarize"'),
        (changed("<Exceptions>", "<Dipoles/><Exceptions>"), "<Dipoles> is not supported"),
        (changed("<Constraints/>", "<Constraints/><Constraints/>"), "a second <Constraints>"),
        (changed('k="50000"', 'k="nan"'), 'HarmonicBondForce "Spring": k must be a finite number'),
        (changed('k="50000" p1="0"', 'k="50000" p1="3"'), "p1 must be a whole number from 0 to 2"),
        (changed('k="50000" p1="0"', 'k="50000" p1="1"'), "particle 1 is named twice"),
        (changed('<Particle q="0" sig=".34" eps="1"/>', ""), "it has 2 particles, and the System 3"),
        (
            changed('cutoff=".9"', 'cutoff="1.2"'),
            "forces: NonbondedForce.cutoff: a cutoff of 1.2 is over half",
        ),
        (changed('mass="12.011"', 'mass="-1"'), "a mass must be"),
        (site('<LocalCoordinatesSite p1="0" p2="1"/>'), "<LocalCoordinatesSite> is not supported"),
        (site('<TwoParticleAverageSite p1="0" p2="1" w1=".5" w2=".7"/>'), "must add up to 1"),
        (system_xml(NONBONDED), "an earlier NonbondedForce has charges too"),
        (system_xml(custom_pairs(more="")), "whether they exclude the particles 0 and 1"),
        (system_xml(custom_pairs(method=1)), '"Soft": its method is not periodic'),
        (system_xml(custom_pairs("a1/r^6")), "depends on which of them comes first"),
        (system_xml(custom_pairs("b/r")), '"Soft": energy: column 1: unknown name "b"'),
        (system_xml(custom_pairs("f(r)", more=function("Continuous1DFunction"))), "Continuous1DFunction"),
        (
            system_xml(custom_pairs("f(a1)*f(a2)/r", more=function("Discrete1DFunction"))),
            "index 2 is outside f",
        ),
        (
            system_xml(custom_pairs(more="<InteractionGroups><Group/></InteractionGroups>")),
            "InteractionGroups",
        ),
        (system_xml()[:-40], "cut short"),
        (changed("</Bonds>", "</Bond>"), "system.xml:13: not valid XML: mismatched tag"),
        (changed("<System", '<!DOCTYPE a [<!ENTITY b "c">]><System'), "DOCTYPE"),
        (changed("<Constraints/>", "<a>" * 100_000), "nested more than"),
        (state_xml(), "system.file names the System"),
        ("<ForceField/>", "createSystem"),
    ],
    ids=lambda value: value if len(value) < 70 else "",
)
def test_what_is_not_understood_is_refused_by_name(tmp_path, system, message):
    write_files(tmp_path, system)
    assert message in refusal(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"units": "real"}, 'needs units = "md"'),
        ({"system": {"state": "system.xml"}}, "expected an OpenMM State"),
        ({"system": {"state": "none.xml"}}, "system.state: cannot open"),
        ({"system": {"box": [5, 5, 5]}}, "remove system.box"),
        ({"system": {"forces": {"Sprig": False}}}, 'did you mean "Spring"'),
        ({"system": {"forces": {"Spring": {"kind": "fene"}}}}, "cannot be set here"),
        ({"system": {"forces": {"NonbondedForce": {"cutof": 1}}}}, 'did you mean "cutoff"'),
        ({"stage": [NVE | {"forces": {"Sprig": False}}]}, 'did you mean "Spring"'),
        ({"force": [{"kind": "constant_force", "name": "Spring"}]}, 'comes with a force named "Spring"'),
    ],
)
def test_a_config_that_does_not_fit_is_refused(tmp_path, options, message):
    write_files(tmp_path)
    assert message in refusal(tmp_path, **options)


def test_positions_must_fit_the_system(tmp_path):
    write_files(tmp_path, state=state_xml(POSITIONS[:2]))
    assert "there are 2 Positions, and the System has 3 particles" in refusal(tmp_path)
    write_files(tmp_path, state=state_xml(np.mod(POSITIONS, 2)))
    assert "0 and 1 are 1.87 nm apart, over half the box" in refusal(tmp_path)
    config = config_of(tmp_path, {"file": "system.xml"}, units="md")
    assert "has no positions" in perdure("energy", config, expect=2).stderr


def test_too_many_types_are_refused(tmp_path):
    count = 1100
    particles = '<Particle mass="1"/>' * count
    sizes = "".join(f'<Particle q="0" sig="{1 + index / count}" eps="1"/>' for index in range(count))
    force = f'<Force type="NonbondedForce" method="0"><Particles>{sizes}</Particles></Force>'
    system = f"<System><Particles>{particles}</Particles><Forces>{force}</Forces></System>"
    write_files(tmp_path, system, state_xml([[index, 0, 0] for index in range(count)]))
    assert "over 1024 distinct sets of pair parameters" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("force", "what"), [(BAROSTAT, "barostat"), (TWO_AXES, "barostat"), (THERMOSTAT, "thermostat")]
)
def test_a_run_must_take_up_the_files_coupling_or_ignore_it(tmp_path, force, what):
    write_files(tmp_path, system_xml(force))
    assert list(energies(tmp_path, stage=[NVE])) == ["Spring", "NonbondedForce"]
    message = refusal(tmp_path)
    assert f"no stage has a {what}" in message and "temperature = 310" in message
    advice = re.search(r"integrator = (.*)", message)[1]
    config = md_config(tmp_path, stage=[NVE])
    run(config, tmp_path / "advised", "--threads", 1, settings={"stage.0.integrator": advice})
    run(config, tmp_path / "ignored", "--threads", 1, settings={"system.ignore": f'["{what}"]'})


def test_a_barostat_that_is_off_needs_no_stage(tmp_path):
    write_files(tmp_path, system_xml(BAROSTAT.replace('frequency="25"', 'frequency="0"')))
    run(md_config(tmp_path, stage=[NVE]), tmp_path / "run", "--threads", 1)


@pytest.mark.parametrize(("edge", "points"), [(4.1, 37), (6.6, 60)])
def test_a_large_mesh_gets_a_quick_size(tmp_path, edge, points):
    """OpenMM's formula gives 37 and 59 points."""
    write_files(tmp_path, *(text.replace('="2"', f'="{edge}"') for text in (system_xml(), state_xml())))
    plan = perdure("plan", md_config(tmp_path, stage=[NVE]), "--device", "cpu").stdout
    assert f"grid {points} x {points} x {points}" in plan


LONG = {"box": {"lengths": [2, 2, 6]}}
SLAB = {"periodic": [True, True, False]}


@pytest.mark.parametrize(
    ("system", "changes", "more", "grid"),
    [
        ({}, {}, {}, "18 x 18 x 18"),
        ({}, {}, LONG, "18 x 18 x 54"),
        ({"replicate": [1, 1, 3]}, {}, {}, "18 x 18 x 54"),
        (SLAB, {"slab_factor": 3, "tail_correction": False}, {}, "18 x 18 x 54"),
        ({}, {"grid": [20, 20, 20]}, LONG, "20 x 20 x 20"),
    ],
)
def test_the_files_mesh_keeps_its_spacing(tmp_path, system, changes, more, grid):
    write_files(tmp_path, state=state_xml(np.array(POSITIONS) - [1, 0, 0]))
    config = md_config(tmp_path, system=system | {"forces": {"NonbondedForce": changes}}, stage=[NVE | more])
    assert f"grid {grid}" in perdure("plan", config, "--device", "cpu").stdout


@pytest.mark.parametrize(("form", "file"), [("gsd", "trajectory.gsd"), ("h5md", "trajectory.h5")])
def test_a_restraint_holds_in_a_run_from_a_frame(tmp_path, form, file):
    write_files(tmp_path, system_xml(TRAP))

    def from_frame(name, **fields):
        trajectory = {"every": 20, "format": form} | fields
        config = md_config(tmp_path, stage=[NVE | LONG], trajectory=trajectory, thermo={"every": 20})
        run(config, tmp_path / name, "--threads", 1)
        return config_of(tmp_path, {"file": f"{name}/{file}"}, units="md")

    energy = measure(from_frame("whole"))[0]["potential_energy"]
    assert energy == pytest.approx(float(thermo(tmp_path / "whole")[-1]["potential_energy"]), abs=0.02)
    config = from_frame("wrapped", fields=["position"])
    assert "its frames have no `image`" in perdure("energy", config, expect=2).stderr


@pytest.mark.parametrize("hydrogen", [1.008, 1.5, 3.024, 4.0])
def test_heavy_hydrogens_do_not_change_the_elements(tmp_path, hydrogen):
    masses = [14.007 - 2 * (hydrogen - 1.008), hydrogen, hydrogen]
    links = '<Constraint p1="0" p2="1" d=".13"/><Constraint p1="0" p2="2" d=".37"/>'
    system = system_xml().replace(BOND, "").replace("<Constraints/>", f"<Constraints>{links}</Constraints>")
    for old, mass in zip(("12.011", "15.999", "39.948"), masses, strict=True):
        system = system.replace(old, str(mass))
    write_files(tmp_path, system)
    run(md_config(tmp_path, stage=[NVE]), tmp_path / "run", "--threads", 1)
    perdure("export", tmp_path / "run", tmp_path / "last.pdb")
    atoms = [line for line in (tmp_path / "last.pdb").read_text().splitlines() if line.startswith("ATOM")]
    assert [line[12:16].strip() for line in atoms] == ["N", "H1", "H2"]
    assert [line[76:78].strip() for line in atoms] == ["N", "H", "H"]


@pytest.mark.parametrize("name", ["Spring", "NonbondedForce"])
def test_a_run_may_leave_a_force_out(tmp_path, name):
    write_files(tmp_path)
    left = sum(energy for other, energy in energies(tmp_path).items() if other != name)
    run(md_config(tmp_path, system={"forces": {name: False}}, stage=[NVE]), tmp_path / "run", "--threads", 1)
    assert thermo(tmp_path / "run")[0]["potential_energy"] == pytest.approx(left)


def test_fire_parts_atoms_that_nearly_coincide(tmp_path, device):
    write_files(tmp_path, state=state_xml([*POSITIONS[:2], [1.95, 1.003, 1.0]]))
    stage = {"steps": 100, "dt": 0.001, "integrator": {"kind": "fire"}}
    run(md_config(tmp_path, stage=[stage], thermo={"every": 100}), tmp_path / "run", device=device)
    first, last = (row["potential_energy"] for row in thermo(tmp_path / "run"))
    assert first > 1e24 and last < 1


def test_files_as_people_save_them(tmp_path):
    write_files(tmp_path)
    clean = energies(tmp_path)
    assert clean["Spring"] == pytest.approx(50000 / 2 * 0.01**2, rel=1e-4)
    edited = "\ufeff\n" + system_xml().replace('"', "'").replace("<Forces>", "<!-- mine --><Forces>")
    (tmp_path / "system.xml").write_bytes(edited.replace("\n", "\r\n").encode())
    assert energies(tmp_path) == clean
    (tmp_path / "packed").write_bytes(gzip.compress(system_xml().replace("\n", "").encode()))
    assert energies(tmp_path, system={"file": "packed"}) == clean
    (tmp_path / "state.xml.xz").write_bytes(lzma.compress(state_xml().encode()))
    assert "unpack it first" in refusal(tmp_path, system={"state": "state.xml.xz"})


def test_a_pdb_file_may_split_molecules(tmp_path):
    write_files(tmp_path)
    whole = energies(tmp_path)
    write(tmp_path / "start.pdb", PDB)
    config = config_of(
        tmp_path, {"file": "system.xml", "pdb": "start.pdb"}, units="md", stage=[NVE | {"steps": 0}]
    )
    assert measure(config)[0]["terms"] == pytest.approx(whole, abs=1e-3)
    run(config, tmp_path / "run", "--threads", 1)
    state = state_of(tmp_path / "run")
    assert state["unwrapped"] == pytest.approx(np.array(POSITIONS))
    assert state["molecule"].ravel().tolist() == [1, 1, 2]


def test_forces_are_switched_changed_and_added_to(tmp_path):
    write_files(tmp_path, system_xml(BOND, TRAP))
    clean = energies(tmp_path)
    assert list(clean) == ["Spring", "NonbondedForce", "Spring_2", "CustomExternalForce"]
    assert clean["CustomExternalForce"] == pytest.approx(0.08**2, rel=1e-5)
    assert energies(tmp_path, stage=[NVE | {"forces": {"Spring": False}}]) == clean | {"Spring": 0}
    changes = {"Spring": {"params": {"1": {"k": 100000}}}, "Spring_2": False}
    wall = {"kind": "formula", "on": "particles", "energy": "y", "group": {"types": ["Ar"]}}
    expected = {"Spring": 2 * clean["Spring"], "formula": 1.37}
    expected |= {name: clean[name] for name in ("NonbondedForce", "CustomExternalForce")}
    assert energies(tmp_path, wall, system={"forces": changes}) == pytest.approx(expected)
    assert "cannot be copied" in refusal(tmp_path, system={"replicate": [2, 1, 1]})


def test_a_particle_without_mass_stays_where_it_is(tmp_path, device):
    write_files(tmp_path, changed('mass="39.948"', 'mass="0"'))
    run(md_config(tmp_path, system={"temperature": 300}, stage=[NVE]), tmp_path / "run", device=device)
    moved = np.abs(state_of(tmp_path / "run")["unwrapped"] - POSITIONS).max(axis=1)
    assert moved[2] < 1e-12 and moved[:2].min() > 1e-4


def test_a_resume_needs_no_files_and_refuses_changed_ones(tmp_path, device):
    write_files(tmp_path)
    write(tmp_path / "names.pdb", PDB)
    config = md_config(
        tmp_path, system={"pdb": "names.pdb", "temperature": 300}, stage=[NVE], checkpoint={"every": 10}
    )
    longer = {"stage.0.steps": 40}
    whole = digest_of_run(config, tmp_path / "whole", device=device, settings=longer)
    run(config, tmp_path / "run", device=device)
    write(tmp_path / "state.xml", state_xml(np.add(POSITIONS, 0.01)))
    assert "system.state was contents" in run(config, tmp_path / "run", settings=longer, expect=2).stderr
    for name in ("system.xml", "state.xml", "names.pdb"):
        (tmp_path / name).unlink()
    assert digest_of_run(config, tmp_path / "run", device=device, settings=longer) == whole
    perdure("verify", tmp_path / "run", "--device", device)


@pytest.mark.parametrize("start", ["checkpoint", "h5md", "gsd"])
def test_a_branch_keeps_the_forces_and_the_sites(tmp_path, start):
    unpack(reference("molecular/omm_tip4pew"), tmp_path)
    trajectory = {"every": 2, "format": "gsd" if start == "gsd" else "h5md"}
    stage = [NVE | {"steps": 2}]
    config = md_config(tmp_path, stage=stage, thermo={"every": 2}, trajectory=trajectory)
    parent = tmp_path / "parent"
    run(config, parent, "--threads", 1)
    file = newest_checkpoint(parent) if start == "checkpoint" else next(parent.glob("trajectory.[gh]*"))
    run(
        config_of(tmp_path, {"file": str(file)}, units="md", stage=stage), tmp_path / "branch", "--threads", 1
    )
    last, first = thermo(parent)[-1], thermo(tmp_path / "branch")[0]
    assert first["potential_energy"] == pytest.approx(last["potential_energy"], rel=1e-5)


def test_a_sweep_over_a_key_of_the_files_force(tmp_path):
    write_files(tmp_path)
    table = {"system.forces.NonbondedForce.cutoff": [0.8, 0.9], "system.temperature": [100, 300]}
    config = md_config(tmp_path, stage=[NVE | {"forces": {"Spring": True}}], sweep=table)
    sweep(config)
    assert len(set(digests(config).values())) == 4
    assert digests(config) == solo_digests(config, tmp_path)
