#!/bin/bash
# Runs one simulation to its end over as many Slurm jobs as it takes:
#
#   sbatch --gpus=1 [sbatch options] slurm.sh CONFIG [options of perdure-loop, such as --dir DIR or --engine PATH]
#
# For one system on several GPUs, ask for a task for each, and add --mpi:
#
#   sbatch --nodes=2 --ntasks-per-node=4 --gpus-per-node=4 slurm.sh CONFIG --mpi
#
# perdure-loop must be on PATH, or be named by PERDURE_LOOP. Ask for the GPU as your site does, by --gpus,
# --gpus-per-node or --gres: a directive here could be overridden by only one of these. Without, it runs on CPUs.
#
#SBATCH --job-name=perdure
#SBATCH --time=04:00:00
#SBATCH --nodes=1
#SBATCH --cpus-per-task=2
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@90

checkpoint_seconds=90 # kept free for the last checkpoint; for a slow disk, raise it here and in --signal
failures_max=3        # how often it starts again after its node has failed it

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
trap 'forward HUP' HUP

say "start $((${SLURM_RESTART_COUNT:-0} + 1)) on $SLURMD_NODENAME, with ${SLURM_GPUS_ON_NODE:-no} GPU"
walltime=()
if end=$(SLURM_TIME_FORMAT=%s ask %e) && [[ $end =~ ^[0-9]+$ ]]; then
  left=$((end - $(date +%s)))
  walltime=(--walltime "$((left > 2 * checkpoint_seconds ? left - checkpoint_seconds : left / 2 + 1))s")
fi

# A job that has given up nodes keeps the environment of its submission, from which srun takes the number of tasks.
if ((${SLURM_RESTART_COUNT:-0} > 0)) && tasks=$(squeue --noheader --jobs="$job" --Format=NumTasks); then
  if ((0 < tasks && tasks < ${SLURM_NTASKS:-0})); then export SLURM_NTASKS=$((tasks)) SLURM_NPROCS=$((tasks)); fi
fi

# When the grace time of a preemption begins, Slurm signals only job steps. This idle one passes that on.
# shellcheck disable=SC2016 # the step's shell expands it
relay='trap "kill -s TERM $0" TERM; trap "kill -s USR1 $0" USR1; while kill -0 $0; do sleep 5 & wait; done'
if [[ $SLURM_JOB_ID ]]; then
  srun --overlap --nodes=1 --ntasks=1 --job-name=perdure-signals bash -c "$relay" $$ </dev/null &>/dev/null &
fi

# Under MPI, the loop writes there the node that the journal blames.
blame=$(mktemp)
trap 'rm -f "$blame"' EXIT
PERDURE_BLAME_FILE=$blame "${PERDURE_LOOP:-perdure-loop}" "$@" "${walltime[@]}" &
loop=$!
[[ -z $signal ]] || forward "$signal"
while woken=''; wait "$loop"; code=$?; [[ $woken ]] || kill -0 "$loop" 2>/dev/null; do :; done
loop=''
if [[ $signal ]] && ((code > 128)); then code=75; fi # the signal came before the loop was ready for it

requeue() {
  # A job that was cancelled stays so. Slurm requeues one that it preempts, but not if that ends in its grace time.
  [[ $(ask %T) =~ ^(RUNNING)?$ ]] || return
  [[ $signal != TERM || $(scontrol show job "$job") =~ \ PreemptTime=[^N] ]] || return
  say "requeueing"
  trap '' TERM # requeueing signals this shell at once
  scontrol requeue "$job"
}

# The job's comment keeps count across restarts; its excluded nodes may be the user's own.
count_failure() {
  local comment failures=0
  comment=$(ask %k)
  comment=${comment#'(null)'}
  if [[ $comment =~ ^(.*)perdure-failures=([0-9]+)$ ]]; then
    comment=${BASH_REMATCH[1]% } failures=${BASH_REMATCH[2]}
  fi
  if ((failures >= failures_max)); then
    say "giving up after $((failures + 1)) failures"
    return 1
  fi
  scontrol update JobId="$job" Comment="${comment:+$comment }perdure-failures=$((failures + 1))"
}

leave_bad_node() {
  local node bad others fewer=()
  node=$(<"$blame")
  node=${node:-$SLURMD_NODENAME}
  bad=$(scontrol show hostnames "$node,$(ask %x)" | sort -u)
  others=$(sinfo --noheader --Node --partition="$SLURM_JOB_PARTITION" --format=%N | grep -cvxF "$bad")
  if ((others == 0)); then
    say "giving up: the partition has no other node than ${bad//$'\n'/, }"
    return
  fi
  count_failure || return
  say "leaving $node"
  # A requeued job asks for as many nodes as it had, even if it named a range, and would wait for them for ever.
  if ((others < SLURM_JOB_NUM_NODES)); then
    say "going on with $others of $SLURM_JOB_NUM_NODES nodes"
    fewer=(NumNodes="$others-$others" NumTasks=$((others * ${SLURM_NTASKS:-$SLURM_JOB_NUM_NODES} / SLURM_JOB_NUM_NODES)))
  fi
  # Only a pending job may exclude nodes. It cannot start again before this script has ended.
  requeue && scontrol update JobId="$job" ExcNodeList="${bad//$'\n'/,}" "${fewer[@]}"
}

case $code in
  75) requeue ;;
  69 | 80 | 81) leave_bad_node ;;
  137) [[ -s $blame ]] && leave_bad_node ;;
  # The directory's owner may be this job's last start, on a node that has lost touch with Slurm.
  73) ((${SLURM_RESTART_COUNT:-0} > 0)) && count_failure && requeue ;;
esac
exit "$code"
