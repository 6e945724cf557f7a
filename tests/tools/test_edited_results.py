import h5py
import pytest
from support.engine import run, write
from support.sweeps import SMALL

NAMES = ("averages.csv", "analysis/rdf.csv")


@pytest.mark.parametrize("steps", [200, 220])
def test_an_edited_table_is_kept_and_no_other(tmp_path, steps):
    config = write(tmp_path / "a.toml", SMALL + '[[analysis]]\nkind = "rdf"\nevery = 10\nr_max = 1.5\n')
    directory = tmp_path / "a.run"
    run(config, directory, settings={"stage.0.steps": 180})
    run(config, directory, settings={"stage.0.steps": 200})
    assert not list(directory.rglob("*.edited"))
    edits = [
        write(directory / name, (directory / name).read_text() + "a note\n").read_text() for name in NAMES
    ]
    run(config, directory, settings={"stage.0.steps": steps})
    assert [(directory / f"{name}.edited").read_text() for name in NAMES] == edits
    assert not any("a note" in (directory / name).read_text() for name in NAMES)


def test_a_dataset_added_to_the_trajectory_is_kept(tmp_path):
    config = write(tmp_path / "a.toml", SMALL)
    directory = tmp_path / "a.run"
    run(config, directory, settings={"trajectory.every": 20})
    with h5py.File(directory / "trajectory.h5", "r+") as file:
        file["observables/q6"] = [1, 2, 3]
    run(config, directory, settings={"trajectory.every": 20, "stage.0.steps": 220})
    with h5py.File(directory / "trajectory.h5.edited") as file:
        assert list(file["observables/q6"]) == [1, 2, 3]
    with h5py.File(directory / "trajectory.h5") as file:
        assert len(file["particles/trajectory/position/step"]) == 12
