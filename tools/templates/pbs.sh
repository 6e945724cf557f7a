#!/bin/bash
# NOT TRIED ON A REAL SCHEDULER. Runs one simulation to its end over as many PBS Professional jobs as it takes.
# Copy it beside your config, edit the lines marked EDIT, and submit it from there: qsub pbs.sh
#
#PBS -N perdure
#PBS -l select=1:ncpus=2:ngpus=1
#PBS -l walltime=04:00:00
#PBS -j oe
#PBS -r y

script=pbs.sh                   # EDIT: this file's name, with which it submits itself again
command=(perdure-loop job.toml) # EDIT: the config, and options such as --dir DIR, --engine PATH or --device gpu
checkpoint_seconds=120
failures_max=3

cd "$PBS_O_WORKDIR" || exit
exec >>"${script%.*}.log" 2>&1
PATH=${PBS_O_PATH:-$PATH}

# PBS gives no warning signal, so the run must stop by the clock.
limit=$(qstat -f "$PBS_JOBID" | sed -n 's/^ *Resource_List.walltime = //p')
if IFS=: read -r hours minutes seconds <<<"$limit" && [[ $seconds ]]; then
  left=$((10#$hours * 3600 + 10#$minutes * 60 + 10#$seconds))
  command+=(--walltime "$((left > 2 * checkpoint_seconds ? left - checkpoint_seconds : left / 2))s")
fi

# qdel signals every process of the job, the loop included. A deleted job stays so.
deleted=''
trap 'deleted=yes' TERM HUP
"${command[@]}"
code=$?
[[ -z $deleted ]] || exit "$code"

# qrerun needs an operator's rights. PBS has no portable way to exclude a node, so the next job may draw it again.
failures=$((${PERDURE_FAILED_JOBS:-0} + 1))
case $code in
  75) qsub "$script" ;;
  69 | 80 | 81) if ((failures <= failures_max)); then qsub -v "PERDURE_FAILED_JOBS=$failures" "$script"; fi ;;
esac
exit "$code"
