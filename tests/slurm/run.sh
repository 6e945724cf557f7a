#!/usr/bin/env bash
# Starts a private Slurm cluster on loopback, runs this folder's tests on it, and stops it. Needs root.
# Usage: tests/slurm/run.sh [pytest options]
set -euo pipefail
cd "$(dirname "$0")/../.."
((EUID == 0)) || { echo "tests/slurm/run.sh needs root" >&2; exit 1; }
tools/setup.sh slurm

# The daemons listen on the address of the host's name, which must be loopback; if need be, they get another name.
if [[ $(getent ahostsv4 "$(hostname)") != "127.0.0.1 "* && $(hostname) != localhost ]]; then
  exec unshare --uts sh -c 'hostname localhost && exec tests/slurm/run.sh "$@"' sh "$@"
fi

cluster=$(mktemp -d /tmp/perdure-slurm.XXXXXX)
chmod 755 "$cluster"
export SLURM_CONF=$cluster/slurm.conf
daemons=()

stop() {
  local code=$?
  set +e
  if ((code != 0)); then tail -n 15 "$cluster"/*.log; fi
  timeout 10 scancel --partition=one,two,low,high 2>/dev/null
  for _ in {1..50}; do [[ $(timeout 2 squeue --noheader 2>/dev/null) ]] || break; sleep 0.2; done
  kill "${daemons[@]}"
  wait
  rm -rf "$cluster"
  exit "$code"
}
trap stop EXIT

# This machine plays two nodes, so that a job can move, and a third for preemption.
# Their GPUs are for the scheduler's books only.
read -r controller_port a_port b_port c_port < <(build/venv/bin/python -c '
import socket
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(4)]
print(*(each.getsockname()[1] for each in sockets))')
host=$(hostname -s)
cat >"$SLURM_CONF" <<END
ClusterName=perdure
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
SlurmctldPort=$controller_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$cluster/munge.socket,cred_expire=5
StateSaveLocation=$cluster/state
SlurmdSpoolDir=$cluster/spool-%n
SlurmctldPidFile=$cluster/controller.pid
SlurmdPidFile=$cluster/%n.pid
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
KillWait=20
MaxArraySize=200
MailProg=/bin/true
GresTypes=gpu
NodeName=a NodeHostname=$host NodeAddr=127.0.0.1 Port=$a_port CPUs=16 Gres=gpu:4
NodeName=b NodeHostname=$host NodeAddr=127.0.0.1 Port=$b_port CPUs=16 Gres=gpu:4
NodeName=c NodeHostname=$host NodeAddr=127.0.0.1 Port=$c_port CPUs=2
NodeName=spare[1-3] NodeHostname=$host NodeAddr=127.0.0.1 Port=1-3 State=FUTURE
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
PartitionName=low Nodes=c PriorityTier=1 GraceTime=3600
PartitionName=high Nodes=c PriorityTier=2
PartitionName=one Nodes=a Default=YES
PartitionName=two Nodes=a,b
END
mkdir "$cluster"/{state,spool-a,spool-b,spool-c}
gpus=0
for device in null zero full random; do ln -s /dev/$device "$cluster/gpu$((gpus++))"; done # Slurm wants devices
echo "NodeName=a,b Name=gpu File=$cluster/gpu[0-3]" >"$cluster/gres.conf"

start() {
  "${@:2}" &>"$cluster/$1.log" &
  daemons+=($!)
}
await() {
  for _ in {1..300}; do "$@" && return; sleep 0.1; done
  echo "the cluster did not start" >&2
  return 1
}
# shellcheck disable=SC2317 # called through await
nodes_are_idle() { [[ $(sinfo --noheader --partition=two,low --format=%T 2>/dev/null | sort -u) == idle ]]; }

mungekey --create --keyfile="$cluster/munge.key"
start munge munged --foreground --key-file="$cluster/munge.key" --socket="$cluster/munge.socket" \
  --pid-file="$cluster/munge.pid" --seed-file="$cluster/munge.seed"
await test -S "$cluster/munge.socket"
start controller slurmctld -D
start a slurmd -D -N a
start b slurmd -D -N b
start c slurmd -D -N c
await nodes_are_idle

# The tests mostly wait for the scheduler, so they run side by side.
build/venv/bin/python -m pytest --quiet -n 4 --dist worksteal tests/slurm "$@"
