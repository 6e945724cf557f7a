"""OpenMM's files: those of the reference cases, and a small System written by hand."""

import lzma

import numpy as np
from support.engine import write
from support.forces import config_of

FILES = {"file": "system.xml", "state": "state.xml"}
NVE = {"steps": 20, "dt": 0.001, "integrator": {"kind": "nve"}}

BOX = """<PeriodicBoxVectors>
<A x="2" y="0" z="0"/><B x="0" y="2" z="0"/><C x="0" y="0" z="2"/></PeriodicBoxVectors>"""
BOND = """\
<Force name="Spring" type="HarmonicBondForce" usesPeriodic="0">
<Bonds><Bond d=".12" k="50000" p1="0" p2="1"/></Bonds>
</Force>"""
NONBONDED = """\
<Force type="NonbondedForce" method="4" cutoff=".9" ewaldTolerance=".0005" dispersionCorrection="1">
<Particles>
<Particle q=".4" sig=".3" eps=".5"/><Particle q="-.4" sig=".28" eps=".6"/><Particle q="0" sig=".34" eps="1"/>
</Particles>
<Exceptions><Exception p1="0" p2="1" q="0" sig="1" eps="0"/></Exceptions>
</Force>"""
POSITIONS = [[1.95, 1.0, 1.0], [2.08, 1.0, 1.0], [1.9, 1.37, 1.0]]


def system_xml(*more_forces):
    """A diatomic molecule that lies across a face of the box, and an atom."""
    masses = "\n".join(f'<Particle mass="{mass}"/>' for mass in (12.011, 15.999, 39.948))
    forces = "\n".join([BOND, NONBONDED, *more_forces])
    return (
        f'<?xml version="1.0" ?>\n<System type="System" version="1">\n{BOX}\n'
        f"<Particles>\n{masses}\n</Particles>\n<Constraints/>\n<Forces>\n{forces}\n</Forces>\n</System>\n"
    )


def state_xml(positions=POSITIONS):
    rows = "\n".join(f'<Position x="{x}" y="{y}" z="{z}"/>' for x, y, z in positions)
    return (
        f'<?xml version="1.0" ?>\n<State type="State">\n{BOX}\n<Positions>\n{rows}\n</Positions>\n</State>\n'
    )


def write_files(folder, system=None, state=None):
    write(folder / "system.xml", system or system_xml())
    write(folder / "state.xml", state or state_xml())


def save_system(folder, system, positions, **parameters):
    """Writes both files, with those of the global parameters that the System has. Returns OpenMM's State."""
    import openmm  # only some tests need it

    platform = openmm.Platform.getPlatformByName("Reference")
    context = openmm.Context(system, openmm.VerletIntegrator(1e-3), platform)
    context.setPositions(positions)
    for name in parameters.keys() & set(context.getParameters()):
        context.setParameter(name, parameters[name])
    state = context.getState(getPositions=True, getForces=True, getEnergy=True, getParameters=True)
    write_files(folder, *map(openmm.XmlSerializer.serialize, (system, state)))
    return state


def unpack(case, folder):
    for name in FILES.values():
        (folder / name).write_bytes(lzma.decompress((case / f"{name}.xz").read_bytes()))


def rows_of(path):
    with lzma.open(path) as file:
        return np.loadtxt(file, delimiter=",", skiprows=1)


def md_config(folder, *forces, system=None, **top):
    return config_of(folder, FILES | (system or {}), *forces, **{"units": "md"} | top)
