#!/bin/bash
# NOT TRIED ON A REAL SCHEDULER. Runs one simulation to its end over as many LSF jobs as it takes.
# Copy it beside your config, edit the line marked EDIT, and submit it from there: bsub < lsf.sh
#
#BSUB -J perdure
#BSUB -n 2
#BSUB -R "span[hosts=1]"
#BSUB -gpu "num=1"
#BSUB -W 4:00
#BSUB -o perdure-%J.log
#BSUB -wa USR1
#BSUB -wt 2
#BSUB -Q "75 EXCLUDE(76)"

command=(perdure-loop job.toml) # EDIT: the config, and options such as --dir DIR or --engine PATH

# LSF signals every process of the job, the loop included; this shell has only to outlive the signal.
killed=''
trap : USR1 USR2
trap 'killed=yes' INT TERM
"${command[@]}"
code=$?
[[ -z $killed ]] || exit 130

# LSF requeues on 75, and on 76 it does so on another host.
case $code in
  69 | 80 | 81) exit 76 ;;
  *) exit "$code" ;;
esac
