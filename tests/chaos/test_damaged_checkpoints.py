import random

from support.chaos import FULL, SEED, Rig, tree
from support.outputs import checkpoints


def test_no_damaged_checkpoint_is_accepted(folder):
    rig = Rig(folder, "h5md")
    rig.run()
    origin = rig.keep_copy()
    sound = checkpoints(origin)[-1].read_bytes()
    chance = random.Random(SEED)
    trials = 1000 if FULL else 50
    for trial in range(trials):
        bit = chance.randrange(8 * len(sound))
        damaged = bytearray(sound[: bit // 8] if trial % 4 == 0 else sound)
        if trial % 4:
            damaged[bit // 8] ^= 1 << bit % 8
        rig.reset(origin)
        newest = checkpoints(rig.directory)[-1]
        newest.write_bytes(damaged)
        result = rig.run(timeout=60)
        assert f"{newest} is damaged" in result.stderr, (trial, bit)
        assert newest.with_suffix(".h5.damaged").read_bytes() == damaged
        rig.assert_finished((trial, bit))
    print(f"{trials} damaged checkpoints of {len(sound)} bytes")


def test_with_none_usable_the_checkpoints_and_outputs_stay(folder):
    rig = Rig(folder, "h5md")
    rig.run()
    for path in checkpoints(rig.directory):
        path.write_bytes(path.read_bytes()[:-1])

    def files():
        return {
            path: data for path, data in tree(rig.directory).items() if path.stem not in ("journal", "lock")
        }

    before = files()
    assert "no checkpoint" in rig.run(expect=66).stderr
    assert files() == before
