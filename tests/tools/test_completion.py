import re

from support.completion import offers
from support.engine import ENGINE, LOOP, call, perdure


def options_of(*command):
    listed = re.findall(r"^ {2,12}(?:-\w, *)?(--[a-z-]+)", call(*command, "--help").stdout, re.MULTILINE)
    assert listed
    return set(listed)


def test_every_command_and_option_of_the_help_is_offered():
    commands = set(re.findall(r"^  (\w\S*)", perdure("--help").stdout.split("Commands:")[1], re.MULTILINE))
    assert offers(ENGINE, "") == commands >= {"run", "plan", "status", "build"}
    for command in commands:
        assert offers(ENGINE, command, "--") == options_of(ENGINE, command)
    assert offers(LOOP, "job.toml", "--") == options_of(ENGINE, "run") | {
        "--engine",
        "--launcher",
        "--max-retries",
        "--replay",
        "--sweep",
    }


def test_values_are_offered_and_files_left_to_bash():
    assert offers(ENGINE, "run", "--device", "c") == {"cpu"}
    assert offers(ENGINE, "run", "--wa") == {"--walltime", "--watchdog"}
    assert offers(ENGINE, "run", "jo") == set()
