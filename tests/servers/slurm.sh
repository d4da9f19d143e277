#!/usr/bin/env bash
# Run a command beside a real one-node Slurm without accounting, and exit with its status:
#
#     tests/servers/slurm.sh pytest -k slurm
#
# Needs root and Debian's slurm-wlm, munge and iproute2. The daemons listen on every address, so they
# and the command get a network of their own, with only loopback.
set -euo pipefail

if (($# == 0)); then
    echo "usage: $0 COMMAND [ARG...]" >&2
    exit 2
fi

if [[ $1 != --inside ]]; then
    # The kernel ends every process of a PID namespace with the first, and that one dies with this shell.
    setpriv --pdeathsig KILL unshare --net --uts --mount --pid --mount-proc --kill-child "$BASH" "$0" --inside "$@"
    exit
fi
shift

# A private tmpfs, so that no file outlives even a SIGKILL.
state=/var/lib/slurm
mount -t tmpfs -o mode=755 tmpfs "$state"
mkdir "$state/controller" "$state/node"
hostname localhost
ip link set lo up
# Slurm resolves names with AI_ADDRCONFIG, for which 127.0.0.1 does not count as an address.
ip address add 127.0.0.2/8 dev lo

export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
KillWait=2
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0,bf_interval=1
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU

# The node claims more than the machine has.
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=localhost CPUs=8 RealMemory=65536 Gres=gpu:a100:4

PartitionName=cpu Nodes=ALL Default=YES
PartitionName=gpu Nodes=ALL
PartitionName=offline Nodes=ALL State=DOWN
END

# Slurm ignores a GPU that has no device file. These are copies of /dev/null.
for index in 0 1 2 3; do
    mknod "$state/gpu$index" c 1 3
done
echo "Name=gpu Type=a100 File=$state/gpu[0-3]" >"$state/gres.conf"

/usr/sbin/mungekey --keyfile="$state/munge.key"
/usr/sbin/munged --force --key-file="$state/munge.key" --socket="$state/munge.socket" \
    --pid-file="$state/munged.pid" --seed-file="$state/munged.seed" --log-file="$state/munged.log"
/usr/sbin/slurmctld
/usr/sbin/slurmd

until [[ $(sinfo --noheader --partition=cpu --format=%t 2>/dev/null) == idle ]]; do
    if ((SECONDS > 30)); then
        echo "$0: the node is not idle after 30 seconds. The logs end:" >&2
        tail "$state"/*.log >&2
        exit 1
    fi
    sleep 0.1
done

# Not exec: as process 1, this shell reaps the orphans.
"$@"
exit
