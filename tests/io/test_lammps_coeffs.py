"""Forces that take their parameters from the Coeffs sections of a data file."""

import numpy as np
import pytest
from support.engine import digest_of_run, perdure, run, status, write
from support.forces import config_of, measure
from support.input_files import newest_checkpoint, refusal
from support.lammps import (
    PAIR_CUTOFF,
    PAIR_STYLES,
    TERM_STYLES,
    Molecule,
    by_pair,
    charmm,
    lennard_jones,
    section,
)

CHAIN = Molecule()
ALL_PAIRS = {"cutoff": PAIR_CUTOFF, "bonded_weights": [1, 1, 1]}
LJ = {"kind": "lj", "coeffs": "lj/cut"} | ALL_PAIRS
BOND = {"kind": "harmonic_bond", "coeffs": "harmonic"}
SPRINGS = [(30, 1.0), (50, 1.3)]
BONDS = section("Bond Coeffs # harmonic", SPRINGS)

CHARMM_PAIRS = [(0.2, 0.9, 0.1, 0.8), (0.1, 1.0, 0.3, 1.2)]
CHARMM_DIHEDRALS = [(0.2, 1, 60, 1.0), (0.1, 3, 180, 0.5)]
CHARMM_SECTIONS = [
    section("Pair Coeffs # lj/charmm/coul/long", CHARMM_PAIRS),
    BONDS,
    section("Angle Coeffs # charmm", [(3, 110, 7, 1.8), (5, 120, 0, 0)]),
    section("Dihedral Coeffs # charmm", CHARMM_DIHEDRALS),
    section("Improper Coeffs", [(0.2, 0), (0.3, 0)]),
]
EXCLUDING = {"cutoff": PAIR_CUTOFF, "bonded_weights": [0, 0, 0]}
CHARMM_LJ = {
    "kind": "lj",
    "coeffs": "lj/charmm",
    "switch_from": 1.8,
    "mixing": "lorentz-berthelot",
} | EXCLUDING
CHARMM_DIHEDRAL = {"kind": "periodic_dihedral", "coeffs": "charmm"}
CHARMM = [
    CHARMM_LJ,
    {"kind": "coulomb", "shift": "force", "dielectric": 4} | EXCLUDING,
    BOND,
    {"kind": "harmonic_angle", "coeffs": "charmm"},
    CHARMM_DIHEDRAL,
    {"kind": "harmonic_improper", "coeffs": "harmonic"},
]
STAGE = {"steps": 20, "dt": 0.001, "integrator": {"kind": "nve"}}


def terms_of(folder, system, *forces, **top):
    return measure(config_of(folder, system, *forces, **top))[0]["terms"]


def spring_energy(rows):
    return CHAIN.term_energy("Bond", lambda r, _, k, r0: k * (r - r0) ** 2, rows)


@pytest.mark.parametrize("case", TERM_STYLES, ids=lambda case: "-".join(case[:3]))
def test_a_bonded_style_has_the_energy_that_lammps_defines(tmp_path, device, case):
    term, style, kind, function, rows = case
    system = CHAIN.data_file(tmp_path, section(f"{term} Coeffs # {style}", rows))
    config = config_of(tmp_path, system, {"kind": kind, "coeffs": style})
    CHAIN.check(config, device, CHAIN.term_energy(term, function, rows), tolerance=1e-4)


@pytest.mark.parametrize("case", PAIR_STYLES, ids=lambda case: case[0])
def test_a_pair_style_has_the_energy_that_lammps_defines(tmp_path, device, case):
    style, kind, function, rows = case
    system = CHAIN.data_file(tmp_path, section(f"PairIJ Coeffs # {style}", by_pair(rows)))
    config = config_of(tmp_path, system, {"kind": kind, "coeffs": style} | ALL_PAIRS)
    CHAIN.check(config, device, CHAIN.energy_by_pair(function, by_pair(rows), PAIR_CUTOFF))


@pytest.mark.parametrize(
    ("keys", "rows"),
    [
        ({"mixing": "geometric"}, [(1, 0.81, 1.21), (2, 0.9, 1.21**0.5 * 2.1**0.5), (4, 1)]),
        ({"mixing": "lorentz-berthelot"}, [(1, 0.81, 1.21), (2, 0.905, 1.655), (4, 1)]),
        ({"mixing": "geometric", "sigma": 0.7}, [(1, 0.7, 1.21), (2, 0.7, 1.21**0.5 * 2.1**0.5), (4, 0.7)]),
        ({"params": {"2": {"1": {"epsilon": 3, "sigma": 0.6}}}}, [(1, 0.81, 1.21), (3, 0.6), (4, 1)]),
        (
            {"mixing": "geometric", "params": {"1": {"1": {"epsilon": 9, "cutoff": 2.1}}}},
            [(9, 0.81), (6, 0.9), (4, 1)],
        ),
    ],
)
def test_pairs_mix_by_the_forces_rule_and_the_config_wins(tmp_path, device, keys, rows):
    system = CHAIN.data_file(
        tmp_path, section("Pair Coeffs # lj/cut/coul/long/omp", [(1, 0.81, 1.21), (4, 1)])
    )
    energy = CHAIN.energy_by_pair(lennard_jones, by_pair(rows), PAIR_CUTOFF)
    CHAIN.check(config_of(tmp_path, system, LJ | keys), device, energy)


@pytest.mark.parametrize(("style", "form"), [("lj/gromacs", "gromacs"), ("lj/charmmfsw/coul/long", "charmm")])
def test_the_style_chooses_the_force_switch_of_mixed_pairs_too(tmp_path, style, form):
    system = CHAIN.data_file(tmp_path, section("Pair Coeffs", [(1, 0.8), (2, 1)]))
    force = {"kind": "lj_force_switch", "inner_cutoff": 1.5, "mixing": "geometric"} | ALL_PAIRS
    params = {"1": {"1": {"epsilon": 1, "sigma": 0.8}}, "2": {"2": {"epsilon": 2, "sigma": 1}}}
    by_hand = terms_of(tmp_path, system, force | {"form": form, "params": params})
    assert terms_of(tmp_path, system, force | {"coeffs": style}) == by_hand


def test_the_config_wins_over_a_pair_that_it_names_backwards(tmp_path):
    system = CHAIN.data_file(tmp_path, section("PairIJ Coeffs", by_pair([(1, 1), (2, 0.9), (3, 0.8)])))
    config = config_of(tmp_path, system, LJ | {"params": {"2": {"1": {"epsilon": 5}}}})
    energy = CHAIN.energy_by_pair(lennard_jones, by_pair([(1, 1), (5, 0.9), (3, 0.8)]), PAIR_CUTOFF)
    CHAIN.check(config, "cpu", energy)


@pytest.mark.parametrize(
    ("keys", "rows"),
    [
        ({"k": 10}, [(5, 1.0), (5, 1.3)]),
        ({"params": {"2": {"r0": 1.1}}}, [(30, 1.0), (50, 1.1)]),
        ({"types": ["2"]}, [(0, 0), (50, 1.3)]),
    ],
)
def test_the_config_wins_over_a_bond(tmp_path, keys, rows):
    CHAIN.check(
        config_of(tmp_path, CHAIN.data_file(tmp_path, BONDS), BOND | keys), "cpu", spring_energy(rows)
    )


def test_rows_go_by_labels_in_any_order_and_by_their_style_in_a_hybrid_section(tmp_path):
    labels = section("Bond Type Labels", [["C-C"], ["C-H"]])
    rows = {"C-H": ["fene", 20, 2.1, 0, 1], "C-C": ["harmonic", 30, 1.0, "# a remark"]}
    system = CHAIN.data_file(tmp_path, labels, section("Bond Coeffs # hybrid", rows))
    by_hand = [
        {"kind": "harmonic_bond", "types": ["C-C"], "k": 60, "r0": 1},
        {"kind": "fene", "types": ["C-H"], "k": 20, "r_max": 2.1},
    ]
    from_file = [BOND, {"kind": "fene", "coeffs": "fene"}]
    assert terms_of(tmp_path, system, *from_file) == terms_of(tmp_path, system, *by_hand)


@pytest.mark.parametrize("unlike", [None, (0.2, 1.1, 0.7, 0.75)])
def test_charmm_dihedrals_bring_their_pairs(tmp_path, device, unlike):
    sections, lj = list(CHARMM_SECTIONS), dict(CHARMM_LJ)
    if unlike:
        sections.append(section("PairIJ Coeffs", by_pair([CHARMM_PAIRS[0], unlike, CHARMM_PAIRS[1]])))
        del lj["mixing"]
    epsilon, sigma = unlike[2:] if unlike else (0.03**0.5, 1.0)  # the ends of a dihedral are never alike here
    weights = np.resize([1, 0.5], 61)

    def energy(x):
        r = np.sqrt(((x[3:] - x[:-3]) ** 2).sum(axis=1))
        pairs = lennard_jones(r, epsilon, sigma) + CHAIN.charges[3:] * CHAIN.charges[:-3] / (4 * r)
        return (weights * pairs).sum() + CHAIN.term_energy("Dihedral", charmm, CHARMM_DIHEDRALS)(x)

    silent = [force | {"active": False} for force in (lj, CHARMM[1])]
    config = config_of(tmp_path, CHAIN.data_file(tmp_path, *sections), *silent, CHARMM_DIHEDRAL)
    CHAIN.check(config, device, energy, tolerance=1e-4)


def test_a_stage_switches_both_parts_of_a_style_unless_it_names_the_second(tmp_path):
    system = CHAIN.data_file(tmp_path, *CHARMM_SECTIONS)

    def acting(**switches):
        terms = terms_of(tmp_path, system, *CHARMM, stage=[STAGE | {"forces": switches}])
        return {name for name, energy in terms.items() if energy != 0 and "angle" in name}

    assert acting() == {"harmonic_angle", "harmonic_angle_urey_bradley"}
    assert acting(harmonic_angle=False) == set()
    assert acting(harmonic_angle=False, harmonic_angle_urey_bradley=True) == {"harmonic_angle_urey_bradley"}


FENE = section("Bond Coeffs", [(30, 1.9, 1, 1)] * 2)
UNLIKE = section("Pair Coeffs", [(1, 1), (2, 1)])


@pytest.mark.parametrize(
    ("sections", "forces", "message"),
    [
        ([], [BOND], "force.0.coeffs: the system has no Bond Coeffs section"),
        ([section("Bond Coeffs # gromos", SPRINGS)], [BOND], 'the file says "Bond Coeffs # gromos"'),
        ([section("Pair Coeffs # lj/cut/coul/long/soft", [(1, 1, 1)] * 2)], [LJ], "the file says"),
        ([BONDS], [{"kind": "fene", "coeffs": "harmonic"}], 'that takes kind = "harmonic_bond"'),
        (CHARMM_SECTIONS, [{"kind": "urey_bradley", "coeffs": "charmm"}], '"harmonic_angle"'),
        (
            [BONDS],
            [BOND | {"coeffs": "class2"}],
            'no kind for the style "class2"; the choices are "harmonic"',
        ),
        ([BONDS], [BOND | {"coeffs": True}], "force.0.coeffs: expected a text"),
        ([BONDS], [BOND | {"on": "special_pairs"}], "with `coeffs` this kind acts on bonds"),
        ([BONDS], [BOND | {"params": {"3": {"k": 1}}}], "force.0.params.3: unknown key"),
        ([BONDS], [BOND | {"params": {"1": {"K": 1}}}], "job.toml:2: force.0.params.1.K: unknown key"),
        ([FENE], [BOND], 'chain.data:25: Bond Coeffs, type "1": the style "harmonic" has the values "K r0"'),
        ([section("Bond Coeffs", [(1, 1), (1, "nan")])], [BOND], "chain.data:26: Bond Coeffs, type"),
        ([section("Bond Coeffs", SPRINGS[:1])], [BOND], "chain.data:23: the Bond Coeffs section has 1 rows"),
        ([section("Bond Coeffs", {1: (1, 1), 3: (1, 1)})], [BOND], "chain.data:26: the type must be"),
        (["\nBond Coeffs\n\n1 1 1\n1 2 2"], [BOND], "chain.data:26: line 25 is for the same type"),
        ([BONDS, BONDS], [BOND], "this is the second Bond Coeffs section"),
        ([section("Bond Coeffs", [(-1, 1), (1, 1)])], [BOND], "force.0.params.1.k: must be at least 0"),
        (
            [section("Improper Coeffs", [(1, 2, -1)] * 2)],
            [{"kind": "periodic_improper", "coeffs": "cvff"}],
            "d must be 1 or -1",
        ),
        (
            [section("Dihedral Coeffs", [(2, 1, 1, 0)] * 2)],
            [{"kind": "charmm_dihedral", "coeffs": "fourier"}],
            "the first value must count the terms",
        ),
        ([UNLIKE], [LJ], "set `mixing`"),
        (
            [section("PairIJ Coeffs", by_pair([(1, 1, 1.1225), (1, 1, 1.1225), (1, 1, 2.5)]))],
            [{"kind": "wca", "coeffs": "lj/cut", "bonded_weights": [1, 1, 1]}],
            'the cutoff 2.5 takes in attraction, which "wca" lacks',
        ),
        ([UNLIKE], [LJ | {"coeffs": "lj/charmm"}], "give the inner one as `switch_from`"),
        (
            [section("Pair Coeffs # hybrid", [("lj/cut", 1, 1), ("soft", 1)])],
            [LJ | {"mixing": "geometric"}],
            "several styles",
        ),
        (
            [FENE],
            [{"kind": "wca", "epsilon": 1, "sigma": 1} | ALL_PAIRS, {"kind": "fene", "coeffs": "fene"}],
            "force.0.bonded_weights.0: must be 0, since LAMMPS's fene",
        ),
        (CHARMM_SECTIONS, [CHARMM_DIHEDRAL], 'a pair force with coeffs = "lj/charmm"'),
        (
            CHARMM_SECTIONS,
            [CHARMM_LJ | {"bonded_weights": [0, 0, 0.5]}, CHARMM_DIHEDRAL],
            "force.0.bonded_weights.2: must be 0",
        ),
        (
            CHARMM_SECTIONS,
            [*CHARMM, BOND | {"name": "periodic_dihedral_pairs"}],
            'is the name of the second part of "periodic_dihedral"',
        ),
    ],
)
def test_refusals(tmp_path, sections, forces, message):
    assert message in refusal(tmp_path, CHAIN.data_file(tmp_path, *sections), *forces)


def test_a_gsd_frame_has_the_same_coordinates_with_and_without_coeffs(tmp_path):
    def field_energy(name, bond):
        system = CHAIN.data_file(tmp_path, BONDS) | {
            "ignore": ["angles", "dihedrals", "impropers", "charges"]
        }
        trajectory = {"every": 20, "format": "gsd"}
        run(config_of(tmp_path, system, bond, stage=[STAGE], trajectory=trajectory), tmp_path / name)
        field = {"kind": "formula", "on": "particles", "energy": "x", "unwrapped": True}
        return terms_of(tmp_path, {"file": f"{name}/trajectory.gsd"}, field)["formula"]

    by_hand = {"kind": "harmonic_bond", "params": {"1": {"k": 60, "r0": 1}, "2": {"k": 100, "r0": 1.3}}}
    assert field_energy("coeffs", BOND) == pytest.approx(field_energy("by_hand", by_hand), abs=1e-3)


def test_coeffs_in_other_units_are_refused(tmp_path):
    system = CHAIN.data_file(tmp_path, BONDS, title="units = metal")
    assert 'set units = "metal"' in refusal(tmp_path, system, BOND, units="real")
    assert terms_of(tmp_path, system | {"ignore": ["units"]}, BOND, units="real")["harmonic_bond"] > 0


def test_sections_that_no_force_takes_change_nothing_even_if_wrong(tmp_path):
    by_hand = {"kind": "harmonic_bond", "k": 60, "r0": 1}
    ignoring = {"ignore": ["angles", "dihedrals", "impropers", "charges"]}
    digests = []
    for sections in (
        [],
        [BONDS, section("Angle Coeffs", [["table", "x"]]), section("BondBond Coeffs", [[1]])],
    ):
        config = config_of(tmp_path, CHAIN.data_file(tmp_path, *sections) | ignoring, by_hand, stage=[STAGE])
        digests.append(digest_of_run(config, tmp_path / f"{len(sections)}.run", "--threads", 1))
    assert digests[0] == digests[1]
    assert "ignored: Angle Coeffs, Bond Coeffs" in perdure("energy", config).stderr


def test_a_run_resumes_branches_and_exports_without_its_file(tmp_path, device):
    system = CHAIN.data_file(tmp_path, *CHARMM_SECTIONS)
    config = config_of(tmp_path, system, *CHARMM, stage=[STAGE])
    whole = digest_of_run(config, tmp_path / "whole", "--threads", 1)
    run(config, tmp_path / "parts", "--threads", 1, device=device, settings={"stage.0.steps": 7})
    (tmp_path / "chain.data").unlink()
    assert digest_of_run(config, tmp_path / "parts", "--threads", 1, device=device) == whole

    branch = {"file": str(newest_checkpoint(tmp_path / "parts"))}
    terms = terms_of(tmp_path, branch, *CHARMM)
    assert len(terms) == len(CHARMM) + 2 and all(terms.values())
    assert "left out" not in perdure("export", tmp_path / "parts", tmp_path / "end.data").stderr
    assert terms_of(tmp_path, {"file": "end.data"}, *CHARMM) == pytest.approx(terms, rel=1e-6)


def test_copies_have_their_own_pairs(tmp_path):
    system = CHAIN.data_file(tmp_path, *CHARMM_SECTIONS)
    one, two = (terms_of(tmp_path, system | {"replicate": [n, 1, 1]}, *CHARMM) for n in (1, 2))
    assert two["periodic_dihedral_pairs"] == pytest.approx(2 * one["periodic_dihedral_pairs"], rel=1e-5)


def test_a_resume_notices_a_default_that_no_longer_overrides_the_file(tmp_path):
    system = CHAIN.data_file(tmp_path, *CHARMM_SECTIONS)
    forces = [force | {"phi0": 0} if force is CHARMM_DIHEDRAL else force for force in CHARMM]
    run(config_of(tmp_path, system, *forces, stage=[STAGE]), tmp_path / "run", "--threads", 1)
    config = config_of(tmp_path, system, *CHARMM, stage=[STAGE, STAGE])
    assert "force.4.phi0 was 0" in run(config, tmp_path / "run", expect=2).stderr


def test_the_spelling_of_a_section_does_not_reach_the_digest(tmp_path):
    digests = set()
    for text in (BONDS, "\nBond Coeffs #harmonic\r\n\n2\t5.0D1 +1.30 # C-H\n\n1 30. 1.000\n"):
        system = CHAIN.data_file(tmp_path, text) | {"ignore": ["angles", "dihedrals", "impropers", "charges"]}
        config = config_of(tmp_path, system, BOND, stage=[STAGE])
        digests.add(digest_of_run(config, tmp_path / f"{len(text)}.run", "--threads", 1))
    assert len(digests) == 1


def test_a_sweep_varies_a_value_over_the_files(tmp_path):
    system = CHAIN.data_file(tmp_path, *CHARMM_SECTIONS)
    config = config_of(tmp_path, system, *CHARMM, stage=[STAGE])
    single = digest_of_run(config, tmp_path / "single", "--threads", 1, settings={"force.2.params.1.k": 80})
    write(config, config.read_text() + '[sweep]\n"force.2.params.1.k" = [60, 80]\n')
    perdure("sweep", config, "--dir", tmp_path / "sweep", "--device", "cpu", "--threads", 1)
    digests = [
        status(point.parent)["digest"] for point in sorted((tmp_path / "sweep").glob("**/checkpoints"))
    ]
    assert len(set(digests)) == 2 and digests[1] == single
