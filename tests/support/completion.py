"""What bash would offer after the words of a command line."""

from support.engine import ROOT, call

ASK = """
source "$1"; shift
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_perdure "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
echo "${COMPREPLY[@]}"
"""


def offers(*words, script=ROOT / "tools/completion/perdure.bash"):
    return set(call("bash", "-c", ASK, "bash", script, *words).stdout.split())
