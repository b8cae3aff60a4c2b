#!/bin/bash
# run.sh MARK SECONDS FOLDER [NAME=VALUE]... PROGRAM [ARGUMENT]...
# Writes MARK to stdout and stderr before the command, and MARK with its exit code after it.
# The engine cannot say where a command's output ends while the background holds its streams.
mark=$1 seconds=$2 folder=$3
shift 3

# When memory runs out, the kernel then picks a command and not the sandbox's first process.
echo 1000 2>/dev/null >/proc/self/oom_score_adj
umask 022

# The engine closes its pipes soon after this script ends, and the background must not die of it.
pass_on() {
  cat
  exec cat >/dev/null
}
exec > >(pass_on 2>/dev/null) 3> >(pass_on >&2 2>/dev/null)
exec 2>/dev/null

printf %s "$mark"
printf %s "$mark" >&3
# `timeout` gives the command a process group, and kills all of it.
(exec timeout --signal KILL "$seconds" env -i -C "$folder" -- "$@" 2>&3 3>&-)
code=$?
printf %s%03d "$mark" $code
printf %s%03d "$mark" $code >&3
