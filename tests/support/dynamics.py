"""Builds configs from dictionaries, runs them, and reads the results as arrays."""

import json

import h5py
import numpy as np
from support.engine import ROOT, perdure, run, thermo


def toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value)


def stage(steps, integrator, dt=0.005, **more):
    return {"steps": steps, "dt": dt, "integrator": integrator, **more}


def ramp(first, last):
    return {"from": first, "to": last}


def thermostat(kind, temperature, damping_time=0.5, **more):
    return {"kind": kind, "temperature": temperature, "damping_time": damping_time, **more}


def npt(temperature, pressure, damping_time=0.5, pressure_damping_time=2.0, **more):
    barostat = {"pressure": pressure, "pressure_damping_time": pressure_damping_time}
    return thermostat("npt", temperature, damping_time, **barostat, **more)


def cell_rescaling(
    temperature, pressure, compressibility, damping_time=0.5, pressure_damping_time=2.0, **more
):
    own = {"kind": "cell_rescaling", "compressibility": compressibility, "interval": 7}
    return npt(temperature, pressure, damping_time, pressure_damping_time) | own | more


def write_config(path, system, forces, stages, every=10, frames=0, **more):
    config = {"seed": 1, "system": system, "force": forces, "stage": stages, "thermo": {"every": every}}
    config |= {"trajectory": {"every": frames}} if frames else {}
    path.write_text("".join(f"{key} = {toml(value)}\n" for key, value in (config | more).items()))
    return path


class Result:
    """result["pressure"] is a thermo column, with nan for an empty cell."""

    def __init__(self, directory):
        self.directory = directory
        self.rows = thermo(directory)

    def __getitem__(self, column):
        return np.array([row[column] for row in self.rows], dtype=float)

    def after(self, step, column):
        return self[column][self["step"] > step]

    def frames(self, name):
        with h5py.File(self.directory / "trajectory.h5") as file:
            return file[f"particles/trajectory/{name}/value"][()].astype(float)

    def constant(self, name):
        with h5py.File(self.directory / "trajectory.h5") as file:
            return file[f"particles/trajectory/{name}"][()]

    def lengths(self):
        return np.diagonal(self.frames("box/edges"), axis1=1, axis2=2)

    def unwrapped(self):
        return self.frames("position") + self.frames("image") @ self.frames("box/edges")


def simulate(directory, system, forces, stages, device="cpu", **options):
    config = write_config(directory.with_suffix(".toml"), system, forces, stages, **options)
    run(config, directory, "--threads", 1, device=device, timeout=1200)
    return Result(directory)


def shortened(tmp_path, device, study, system, steps, frames=0, more=None):
    """Runs a study in configs/ with other keys for its system, and other steps for the named stages."""
    config = ROOT / "configs" / f"{study}.toml"
    perdure("plan", config, "--device", "cpu")
    settings = {f"system.{key}": value for key, value in system.items()}
    settings |= {f"stage.{name}.steps": count for name, count in steps.items()}
    settings |= {"thermo.every": 50, "trajectory.every": frames, "trajectory.format": "h5md"}
    run(config, tmp_path / "run", "--threads", 1, device=device, settings=settings | (more or {}))
    return Result(tmp_path / "run")
