#!/bin/bash
# NOT TRIED ON A REAL SCHEDULER. Runs one simulation to its end over as many LSF jobs as it takes.
# Copy it beside your config, edit the line marked EDIT, and submit it from there: bsub < lsf.sh
# It is one task with two cores, since LSF does not move a job of several tasks off a bad host.
#
#BSUB -J perdure
#BSUB -n 1
#BSUB -R "affinity[core(2)]"
#BSUB -gpu "num=1"
#BSUB -W 4:00
#BSUB -o perdure-%J.out
#BSUB -wa USR1
#BSUB -wt 2
#BSUB -Q "75 EXCLUDE(76)"

command=(perdure-loop job.toml) # EDIT: the config, and options such as --dir DIR or --engine PATH
bad_hosts_max=3

# LSF discards the output of a run that it requeues.
log=perdure-$LSB_JOBID.log
exec >>"$log" 2>&1
echo "job $LSB_JOBID: start on $HOSTNAME"

# LSF signals every process of the job, the loop included; this shell has only to outlive the signal.
killed=''
trap : USR1 USR2
trap 'killed=yes' INT TERM HUP
"${command[@]}"
code=$?
[[ -z $killed ]] || exit 130

# LSF requeues on 75, and on 76 it does so on another host.
if [[ $code =~ ^(69|80|81)$ ]] && (($(grep -c "^job $LSB_JOBID: leaving " "$log") < bad_hosts_max)); then
  echo "job $LSB_JOBID: leaving $HOSTNAME"
  exit 76
fi
exit "$code"
