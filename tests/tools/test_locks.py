"""One owner to a directory, on file systems whose locks fail, reach one node only, or outlive a node."""

import os
import shutil
import signal
import time

import pytest
from support.attempts import ENDLESS, await_stepping, events, started
from support.engine import perdure, run, status
from support.outputs import assert_same_run
from support.preload import preloading
from support.waiting import wait_for

# LOCKS is "failing" or "local"; NODE is the host's name.
CLUSTER = r"""
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
long syscall(long, ...);

int fcntl(int file, int command, ...) {
  va_list rest;
  va_start(rest, command);
  struct flock* range = va_arg(rest, struct flock*);
  const char* locks = getenv("LOCKS");
  if (!locks || (command != F_OFD_SETLK && command != F_OFD_GETLK))
    return syscall(SYS_fcntl, file, command, range);
  if (strcmp(locks, "failing") == 0) return errno = ENOLCK, -1;
  if (command == F_OFD_GETLK) range->l_type = F_UNLCK;
  return 0;
}

int gethostname(char* name, size_t size) { return strncpy(name, getenv("NODE"), size), 0; }
"""


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    mock = preloading(tmp_path_factory.mktemp("mock"), CLUSTER)
    return lambda name, locks=None: {
        **os.environ,
        **mock,
        "NODE": name,
        **({"LOCKS": locks} if locks else {}),
    }


def let_a_minute_pass(directory):
    os.utime(directory / "lock.owner", (time.time() - 60,) * 2)


@pytest.mark.parametrize(("locks", "second"), [("failing", "one"), ("failing", "two"), ("local", "two")])
def test_a_live_owner_is_seen_without_the_kernels_locks(liquid, tmp_path, node, locks, second):
    with started(liquid, tmp_path, env=node("one", locks)) as owner:
        await_stepping(tmp_path)
        name = f"process {owner.pid} on one"
        assert perdure("status", tmp_path, env=node(second, locks)).stdout.splitlines()[0].endswith(name)
        assert name in run(liquid, tmp_path, settings=ENDLESS, env=node(second, locks), expect=73).stderr
        assert owner.poll() is None and len(events(tmp_path, "start")) == 1


def test_a_killed_run_resumes_and_leaves_no_lease_where_locks_fail(liquid, tmp_path, node, unbroken):
    run(liquid, tmp_path, "--inject", "kill@120", env=node("one", "failing"), expect=-signal.SIGKILL)
    assert perdure("status", tmp_path, env=node("one", "failing")).stdout.startswith("failed")
    assert run(liquid, tmp_path, env=node("one", "failing")).stderr == ""
    assert not (tmp_path / "lock.owner").exists()
    assert_same_run(tmp_path, unbroken)


def test_a_dead_nodes_lock_is_taken_over_and_the_node_may_not_come_back(liquid, tmp_path, node):
    quiet = {**ENDLESS, "trajectory.every": 0, "thermo.every": 0}
    with started(liquid, tmp_path, settings=quiet, env=node("one")) as lost:
        wait_for(lambda: events(tmp_path, "checkpoint"))
        lost.send_signal(signal.SIGSTOP)  # it keeps the kernel's lock, as NFS would for it
        os.waitpid(lost.pid, os.WUNTRACED)
        with started(liquid, tmp_path, settings=quiet, env=node("two")) as successor:
            let_a_minute_pass(tmp_path)
            await_stepping(tmp_path, attempt=2)
            lost.send_signal(signal.SIGCONT)
            assert lost.wait(timeout=120) == 73
            assert f"process {successor.pid} on two" in perdure("status", tmp_path).stdout
            successor.terminate()
            assert successor.wait() == 75


def test_a_suspended_process_keeps_its_directory_on_its_own_host(liquid, tmp_path):
    directory = tmp_path / "live"
    with started(liquid, directory) as owner:
        await_stepping(directory)
        owner.send_signal(signal.SIGSTOP)
        os.waitpid(owner.pid, os.WUNTRACED)
        let_a_minute_pass(directory)
        run(liquid, directory, settings=ENDLESS, expect=73)
        assert status(shutil.copytree(directory, tmp_path / "copy"))["state"] != "running"
