"""Resuming from the checkpoint of another engine, which is made here by editing one and sealing it again."""

import numpy as np
from support.attempts import contents, events, inject
from support.engine import perdure, run, status
from support.outputs import assert_same_run, edit_last_checkpoint


def test_an_edited_kernel_needs_the_flag_and_is_journalled(liquid, unbroken, tmp_path):
    def give_lj_another_source(file):
        text = file["texts/kernels"]
        text[()] = np.bytes_(text[()].replace(b"lj = built-in", b"lj = 0123abcd"))

    run(liquid, tmp_path, *inject("kill@70"), expect=-9)
    edit_last_checkpoint(tmp_path, give_lj_another_source)
    before = contents(tmp_path)
    message = run(liquid, tmp_path, expect=2).stderr
    assert '"lj"' in message and "--accept-kernel-change" in message
    assert '"lj"' in perdure("verify", tmp_path, "--device", "cpu", expect=2).stderr
    assert contents(tmp_path) == before

    run(liquid, tmp_path, "--accept-kernel-change")
    (note,) = status(tmp_path)["notes"]
    assert '"lj"' in note
    (change,) = events(tmp_path, "change")
    assert (change["key"], change["before"], change["cause"]) == ("lj", "0123abcd", "source")
    run(liquid, tmp_path)
    assert_same_run(tmp_path, unbroken)


def test_an_older_numerics_version_resumes_and_is_journalled(liquid, tmp_path):
    run(liquid, tmp_path, *inject("kill@70"), expect=-9)
    edit_last_checkpoint(tmp_path, lambda file: file.attrs.modify("numerics_version", 0))
    run(liquid, tmp_path)
    (note,) = events(tmp_path, "note")
    assert "numerics version 0" in note["message"]
    assert [entry["step"] for entry in events(tmp_path, "start")] == [0, 50]
