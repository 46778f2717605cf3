#!/bin/sh
# usage: with_warps.sh FOLDER WARPS CASE...
# Makes a suite for check.py of these cases, as text, with that many worker warps as their only hint.
set -eu
cases=$(dirname "$0")/../../cases folder=$1 warps=$2
shift 2
mkdir -p "$folder/bytecode"
cp "$cases/cases.py" "$folder"
for name; do
  tile-opt "$cases/bytecode/$name.tileirbc" |
    sed -E "/^  entry /s/( optimization_hints=.*)? \{$/ optimization_hints=<default = {num_worker_warps_per_cta = $warps}> {/" \
      > "$folder/bytecode/$name.tileirbc"
done
