"""Small input files, and the systems that the engine makes of them."""

import tempfile
from pathlib import Path

import h5py
import numpy as np
from support.engine import run, write
from support.forces import config_of

NO_STEPS = {"steps": 0, "dt": 0.001, "integrator": {"kind": "nve"}}
CUBE = 'Lattice="20 0 0 0 20 0 0 0 20"'


def data_file(folder, atoms, title="made by hand", style="atomic", types=1, more="", header=""):
    box = "".join(f"0 20 {axis}lo {axis}hi\n" for axis in "xyz")
    head = f"{title}\n\n{len(atoms)} atoms\n{types} atom types\n{header}{box}\n"
    rows = "\n".join(atoms)
    return {
        "file": write(folder / "in.data", f"{head}Atoms{style and ' # ' + style}\n\n{rows}\n\n{more}").name
    }


def xyz_file(folder, rows, comment=CUBE, columns=""):
    lines = [str(len(rows)), f"{comment} Properties=species:S:1:pos:R:3{columns}", *rows]
    return {"file": write(folder / "in.xyz", "\n".join(lines) + "\n").name}


def gsd_file(folder, **chunks):
    """Two particles, and chunks such as particles_mass."""
    import gsd.hoomd

    frame = gsd.hoomd.Frame()
    frame.configuration.box = [20, 20, 20, 0, 0, 0]
    frame.particles.N = 2
    frame.particles.position = [[0, 0, 0], [1.1, 0, 0]]
    for name, value in chunks.items():
        group, field = name.split("_", 1)
        setattr(getattr(frame, group), field, value)
    with gsd.hoomd.open(folder / "in.gsd", "w") as file:
        file.append(frame)
    return {"file": "in.gsd"}


def newest_checkpoint(directory):
    return max((directory / "checkpoints").glob("*.h5"))


def state_of(directory):
    """The arrays of the newest checkpoint by their last name, and the unwrapped positions of a plain box."""
    with h5py.File(newest_checkpoint(directory)) as file:
        state = {
            name: array[()] for group in ("particles", "box") for name, array in file["state"][group].items()
        }
    origin, lengths, _ = state["cell"].reshape(3, 3)
    periods = np.where(state["boundary"].ravel()[:3], 1, 2)
    return state | {"unwrapped": origin + lengths * (periods * state["position"] / 2.0**64 + state["image"])}


def started(folder, system, *forces, **top):
    """The state in which a run of this system starts."""
    directory = Path(tempfile.mkdtemp(dir=folder)) / "run"
    run(config_of(folder, system, *forces, **{"stage": [NO_STEPS]} | top), directory, "--threads", 1)
    return state_of(directory)


def refusal(folder, system, *forces, **top):
    config = config_of(folder, system, *forces, **{"stage": [NO_STEPS]} | top)
    return run(config, folder / "refused", "--threads", 1, expect=2).stderr
