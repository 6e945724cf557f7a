"""Each file operation of a start, a frame, a checkpoint and a resume goes wrong in turn."""

import random
import signal

import pytest
from support import engine
from support.chaos import SEED, Rig, frames, newest_step, numbered, sample, tree
from support.outputs import checkpoints
from support.power_cut import FAILED, Disk

pytestmark = pytest.mark.unsanitized

CHANGES = {"create", "write", "resize", "sync", "rename", "remove", "mkdir"}
NEEDS_SPACE = CHANGES - {"remove"} | {"close"}
MESSAGES = {"full": "No space left on device", "error": "Input/output error"}

# Leaves rows, frames, a draft and a trajectory index that are all ahead of the newest checkpoint.
BEFORE_LAST_CHECKPOINT = ("kill", "rename", "checkpoints/step-000000000020.h5.draft", 0)


def interrupted(rig):
    return rig.trace(BEFORE_LAST_CHECKPOINT, expect=-signal.SIGKILL)


def starting_point(rig, scene):
    """A directory to copy: none, or one whose resume must also set a checkpoint aside."""
    if scene == "start":
        return None
    interrupted(rig)
    checkpoints(rig.directory)[-1].write_bytes(b"damaged")
    return rig.keep_copy()


def assert_resumes(rig, context, newest, set_aside=0):
    """The next attempt needs no older checkpoint than `newest`, and ends as the unbroken run does."""
    assert newest_step(rig.directory) >= newest, context
    result = rig.run(expect=None)
    assert result.returncode == 0, (context, result.stderr)
    assert len(list(rig.directory.glob("checkpoints/*.h5.*"))) == set_aside, (context, result.stderr)
    rig.assert_finished(context)


def assert_documented_ending(result, context):
    fault, kind, name, _ = context
    if fault == "kill":
        assert result.returncode == -signal.SIGKILL, context
    elif result.returncode == 0:
        # These may fail unseen: closing what was only read, HDF5's look at a file before it makes it, and
        # the look for a torn last line in the journal. A lease that stays names a dead process.
        harmless = [("read", "journal.jsonl"), ("remove", "lock.owner")]
        assert kind in ("close", "open", "stat") or (kind, name) in harmless, context
    else:
        assert result.returncode == 74, (context, result.stderr)
        assert MESSAGES[fault] in result.stderr, (context, result.stderr)


@pytest.mark.parametrize("fault", ["kill", "full", "error"])
@pytest.mark.parametrize("scene", ["start", "resume"])
def test_any_operation_may_fail(folder, trajectory_format, scene, fault):
    rig = Rig(folder, trajectory_format)
    origin = starting_point(rig, scene)
    labels = numbered(rig.trace())
    labels = [label for label in labels if fault != "full" or label[0] in NEEDS_SPACE]
    fired = 0
    chosen = sample(labels, 10, f"{trajectory_format} {scene} {fault}")
    for label in chosen:
        context = (fault, *label)
        rig.reset(origin)
        result = rig.run(env=rig.preload(context), expect=None)
        if rig.fired.exists():
            fired += 1
            assert_documented_ending(result, context)
        else:
            assert label[1] == "journal.jsonl", context  # the only file whose operations depend on the clock
        rig.assert_frames_are_sound(context)
        assert_resumes(rig, context, newest=7 if origin else -1, set_aside=1 if origin else 0)
    print(f"{trajectory_format}, {scene}, {fault}: {fired} of {len(labels)} operations")
    assert fired > len(chosen) / 2


@pytest.mark.parametrize("scene", ["start", "resume"])
def test_the_power_may_fail_after_any_operation(folder, trajectory_format, scene):
    rig = Rig(folder, trajectory_format)
    earlier = interrupted(rig) if scene == "resume" else []  # what it left unsynced is still at risk
    operations = earlier + rig.trace()
    cuts = [i for i in range(len(earlier), len(operations)) if operations[i].kind in CHANGES]
    chosen = set(sample(cuts, 10, f"{trajectory_format} {scene} power"))
    disk, renamed, promised, tried = Disk(), -1, -1, set()
    for i, operation in enumerate(operations):
        disk.replay(operation)
        if operation.kind == "rename" and operation.name.startswith("checkpoints/"):
            renamed = int(operation.name.removeprefix("checkpoints/step-").split(".")[0])
        if operation[:2] == ("sync", "checkpoints"):
            promised = renamed
        for share in (0, 0.5, 0.9) if i in chosen else ():
            context = (f"power cut that keeps {share} of what is unsynced", i, *operation[:2])
            chance = random.Random(f"{SEED} {i} {share}")
            rig.reset()
            disk.save(rig.directory, lambda chance=chance, share=share: chance.random() < share)
            state = hash((promised, *sorted(tree(rig.directory).items())))
            if state in tried:
                continue
            tried.add(state)
            if trajectory_format == "h5md" or share == 0:  # a GSD index can lose a page and keep the next
                rig.assert_frames_are_sound(context)
            assert_resumes(rig, context, newest=promised)
    assert promised == 20
    print(f"{trajectory_format}, {scene}: power cuts after {len(chosen)} operations left {len(tried)} states")


def test_the_trace_accounts_for_every_byte(folder, trajectory_format):
    """Else some write passes the preloaded library by, and the other tests prove less than they claim."""
    rig = Rig(folder, trajectory_format)
    disk = Disk()
    operations = interrupted(rig) + rig.trace()
    for operation in operations:
        disk.replay(operation)
    disk.save(folder / "replayed", lambda: True)
    assert tree(folder / "replayed") == tree(rig.directory)
    assert any(each.kind == "remove" and each.descriptor != FAILED for each in operations)


def test_a_full_disk_never_costs_the_only_checkpoint(folder, trajectory_format):
    rig = Rig(folder, trajectory_format, {"checkpoint.keep": 1})
    draft = "checkpoints/step-000000000014.h5.draft"
    labels = [
        label for label in numbered(rig.trace()) if label[1] == draft and label[0] in CHANGES - {"remove"}
    ]
    for label in sample(labels, 5, "only checkpoint"):
        rig.reset()
        rig.run(env=rig.preload(("full", *label)), expect=74)
        assert [path.name for path in (rig.directory / "checkpoints").iterdir()] == ["step-000000000007.h5"]
        assert_resumes(rig, label, newest=7)


@pytest.mark.parametrize(
    "label",
    [
        ("sync", "checkpoints/step-000000000014.h5.draft", 0),
        ("write", "thermo.csv", 6),
        ("open", "thermo.csv", 0),
    ],
    ids=["checkpoint", "thermo", "start"],
)
def test_a_stuck_write_is_exit_81(folder, label):
    rig = Rig(folder, "h5md")
    rig.run("--watchdog", "1s", env=rig.preload(("stall", *label)), expect=81, timeout=60)
    assert rig.fired.exists()
    assert_resumes(rig, label, newest=-1)


@pytest.mark.parametrize("fault, code", [("kill", 137), ("full", 74), ("error", 74), ("stall", 81)])
def test_the_loop_outlasts_a_fault(folder, trajectory_format, fault, code):
    rig = Rig(folder, trajectory_format)
    environment = rig.preload((fault, "write", "checkpoints/step-000000000014.h5.draft", 1))
    watchdog = ["--watchdog=1s"] if fault == "stall" else []
    result = engine.call(
        engine.LOOP, *rig.arguments(), *watchdog, env={**environment, "PERDURE_BACKOFF": "0"}
    )
    assert f"exit {code}" in result.stderr
    rig.assert_finished(fault)


def test_a_checkpoint_takes_the_same_operations_however_many_are_kept(folder):
    def operations(steps):
        place = folder / str(steps)
        place.mkdir()
        settings = {
            "stage.0.steps": steps,
            "checkpoint.every": 1,
            "checkpoint.keep": 1000,
            "trajectory.every": 0,
        }
        kinds = [
            each.kind for each in Rig(place, "gsd", settings).trace() if each.name.startswith("checkpoints")
        ]
        # A listing is one operation that reads every name. HDF5's writes vary with the size of a file.
        return len(kinds) - kinds.count("write"), kinds.count("list")

    (few, listings), (more, _), (many, most_listings) = map(operations, (10, 20, 100))
    assert most_listings == listings and many - few == 9 * (more - few)


def test_a_gsd_file_appears_with_its_first_frame_whole(folder):
    rig = Rig(folder, "gsd")
    rig.run(env=rig.preload(("kill", "open", "trajectory.gsd", 0)), expect=-signal.SIGKILL)
    assert frames(rig.directory)["frames"] == rig.unbroken_frames["frames"][:1]
