#!/usr/bin/env bash
# Run a command beside a private Slurm with two nodes: cluster.sh COMMAND...
# It needs root, and Debian's slurm-wlm, munge and iproute2. The daemons live in namespaces of
# their own, so they see only loopback, change nothing in /etc, and end with the command.
# Each finished job leaves a line in slurm-jobs.txt.
set -euo pipefail

if [ -z "${SLURM_STATE:-}" ]; then
    for program in slurmctld slurmd munged ip; do
        command -v $program >/dev/null ||
            { echo "No $program: as root, apt-get install slurm-wlm munge iproute2" >&2; exit 1; }
    done
    SLURM_STATE=$(mktemp -d)
    trap 'rm -rf "$SLURM_STATE"' EXIT
    SLURM_STATE=$SLURM_STATE unshare --mount --net --pid --fork --kill-child --mount-proc "$0" "$@"
    exit
fi

ip link set lo up
ip address add 127.0.0.2/8 dev lo # Slurm resolves nothing unless there is a second address
host=$(hostname -s)
mkdir "$SLURM_STATE"/{etc,one,two}
cat >"$SLURM_STATE/etc/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
StateSaveLocation=$SLURM_STATE
SlurmdSpoolDir=$SLURM_STATE/%n
SlurmctldLogFile=$SLURM_STATE/slurmctld.log
SlurmdLogFile=$SLURM_STATE/%n.log
SlurmctldPidFile=$SLURM_STATE/slurmctld.pid
SlurmdPidFile=$SLURM_STATE/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
JobCompType=jobcomp/filetxt
JobCompLoc=$PWD/slurm-jobs.txt
MailProg=/bin/true
SlurmdParameters=config_overrides
NodeName=one NodeHostname=$host NodeAddr=127.0.0.1 Port=6821 CPUs=2 RealMemory=8000
NodeName=two NodeHostname=$host NodeAddr=127.0.0.1 Port=6822 CPUs=2 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES LLN=YES State=UP
CONF
mount --bind "$SLURM_STATE/etc" /etc/slurm # jobs do not inherit SLURM_CONF
mount -t tmpfs tmpfs /run
mkdir /run/munge

mungekey --create --keyfile /run/munge/key
munged --force --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
slurmctld
slurmd -N one
slurmd -N two
for _ in $(seq 60); do
    [ "$(sinfo --noheader --format %t)" = idle ] && { "$@"; exit; }
    sleep 1
done
tail "$SLURM_STATE"/*.log >&2
exit 1
