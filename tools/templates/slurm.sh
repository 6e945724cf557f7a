#!/bin/bash
# Runs one simulation to its end over as many Slurm jobs as it takes:
#
#   sbatch [sbatch options] slurm.sh CONFIG [options of perdure-loop, such as --dir DIR or --engine PATH]
#
# perdure-loop must be on PATH, or be named by PERDURE_LOOP. Without a GPU, submit with --gres=none.
#
#SBATCH --job-name=perdure
#SBATCH --time=04:00:00
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=2
#SBATCH --gres=gpu:1
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@90

checkpoint_seconds=90 # kept free for the last checkpoint; for a slow disk, raise it here and in --signal
bad_nodes_max=3

# The last task of an array has the array's own id, and requeueing that would restart its siblings.
job=${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
job=${job:-$SLURM_JOB_ID}

say() { echo "job $job: $*" >&2; }
ask() { squeue --noheader --jobs="$job" --format="$1"; }

# The warning signal reaches this shell alone.
loop='' signal='' woken=''
forward() {
  signal=$1 woken=yes
  [[ -z $loop ]] || kill -s "$signal" "$loop" 2>/dev/null
}
trap 'forward USR1' USR1
trap 'forward TERM' TERM

say "start $((${SLURM_RESTART_COUNT:-0} + 1)) on $SLURMD_NODENAME"
walltime=()
if end=$(SLURM_TIME_FORMAT=%s ask %e) && [[ $end =~ ^[0-9]+$ ]]; then
  left=$((end - $(date +%s)))
  walltime=(--walltime "$((left > 2 * checkpoint_seconds ? left - checkpoint_seconds : left / 2 + 1))s")
fi

"${PERDURE_LOOP:-perdure-loop}" "$@" "${walltime[@]}" &
loop=$!
[[ -z $signal ]] || forward "$signal"
while woken=''; wait "$loop"; code=$?; [[ $woken ]] || kill -0 "$loop" 2>/dev/null; do :; done
loop=''
if [[ $signal ]] && ((code > 128)); then code=75; fi # the signal came before the loop was ready for it

requeue() {
  # A job that was cancelled stays so, and Slurm itself requeues one that it preempts.
  [[ $signal != TERM && $(ask %T) =~ ^(RUNNING)?$ ]] || return
  say "requeueing"
  trap '' TERM # requeueing signals this shell at once
  scontrol requeue "$job"
}

leave_this_node() {
  local bad others
  bad=$(scontrol show hostnames "$SLURMD_NODENAME,$(ask %x)" | sort -u)
  others=$(sinfo --noheader --Node --partition="$SLURM_JOB_PARTITION" --format=%N | grep -vxF "$bad")
  if [[ -z $others ]] || (($(wc -l <<<"$bad") > bad_nodes_max)); then
    say "giving up after failures on ${bad//$'\n'/, }"
    return
  fi
  say "leaving $SLURMD_NODENAME"
  # Only a pending job may exclude nodes. It cannot start again before this script has ended.
  requeue && scontrol update JobId="$job" ExcNodeList="${bad//$'\n'/,}"
}

case $code in
  75) requeue ;;
  69 | 80 | 81) leave_this_node ;;
esac
exit "$code"
