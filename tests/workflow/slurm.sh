#!/usr/bin/env bash
# Runs a command next to a one-node Slurm. Start it as root under `unshare --net --mount`, so that
# loopback is the only network and the machine's own /etc/slurm is untouched.
set -eu
home=$(mktemp -d)
chmod 755 "$home"
mkdir "$home/saved" "$home/spool"
ip link set lo up
ip address add 127.0.0.2/8 dev lo # name look-ups want an address other than 127.0.0.1
mount --bind "$home" /etc/slurm   # job steps read the configuration from here alone

printf '%s\n' >/etc/slurm/slurm.conf \
  ClusterName=qmlbench 'SlurmctldHost=localhost(127.0.0.1)' SlurmUser=root \
  "AuthInfo=socket=$home/auth" "StateSaveLocation=$home/saved" "SlurmdSpoolDir=$home/spool" \
  "SlurmctldPidFile=$home/controller.pid" "SlurmdPidFile=$home/node.pid" \
  ProctrackType=proctrack/linuxproc TaskPlugin=task/none MpiDefault=none \
  SelectType=select/cons_tres SelectTypeParameters=CR_CPU SlurmdParameters=config_overrides \
  'NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000' \
  'PartitionName=test Nodes=ALL Default=YES State=UP'

trap 'kill $(jobs -p); wait' EXIT
mungekey --create --keyfile="$home/key"
munged --foreground --key-file="$home/key" --socket="$home/auth" \
  --pid-file="$home/auth.pid" --seed-file="$home/seed" 2>"$home/auth.log" &
until [ -S "$home/auth" ]; do sleep 0.1; done
slurmctld -D &>"$home/controller.log" &
slurmd -D -N localhost &>"$home/node.log" &
timeout 60 bash -c 'until [ "$(sinfo --noheader --format=%T)" = idle ]; do sleep 0.5; done'
"$@"
