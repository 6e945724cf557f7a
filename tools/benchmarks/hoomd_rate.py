"""Prints HOOMD-blue's best steps a second on a state that Perdure exported.

usage: hoomd_rate.py glass|melt STATE.gsd
"""

import importlib
import sys
from typing import Any

hoomd: Any = importlib.import_module("hoomd")


def glass(neighbors: Any) -> tuple[list[Any], float, float]:
    """The forces, the time step and the friction, as in glass.toml."""
    lj = hoomd.md.pair.LJ(neighbors, mode="shift")
    for pair, epsilon, sigma in ((("A", "A"), 1.0, 1.0), (("A", "B"), 1.5, 0.8), (("B", "B"), 0.5, 0.88)):
        lj.params[pair] = {"epsilon": epsilon, "sigma": sigma}
        lj.r_cut[pair] = 2.5 * sigma
    return [lj], 0.005, 1.0


def melt(neighbors: Any) -> tuple[list[Any], float, float]:
    """Its FENE bond includes the repulsion, so its list leaves bonded pairs out."""
    wca = hoomd.md.pair.LJ(neighbors, default_r_cut=2 ** (1 / 6), mode="shift")
    wca.params["A", "A"] = {"epsilon": 1.0, "sigma": 1.0}
    fene = hoomd.md.bond.FENEWCA()
    fene.params["backbone"] = {"k": 30.0, "r0": 1.5, "epsilon": 1.0, "sigma": 1.0, "delta": 0.0}
    return [wca, fene], 0.01, 0.5


def main() -> None:
    simulation = hoomd.Simulation(hoomd.device.GPU(), seed=1)
    simulation.create_state_from_gsd(sys.argv[2])
    neighbors = hoomd.md.nlist.Cell(buffer=0.4)
    forces, dt, friction = {"glass": glass, "melt": melt}[sys.argv[1]](neighbors)
    langevin = hoomd.md.methods.Langevin(hoomd.filter.All(), kT=1.0, default_gamma=friction)
    simulation.operations.integrator = hoomd.md.Integrator(dt, methods=[langevin], forces=forces)
    for _ in range(10):
        simulation.run(500)
        if simulation.operations.is_tuning_complete:
            break
    best = 0.0
    for skin in (0.3, 0.45, 0.6):
        neighbors.buffer = skin
        simulation.run(50)
        simulation.run(500)
        best = max(best, simulation.tps)
    print(best)


if __name__ == "__main__":
    main()
