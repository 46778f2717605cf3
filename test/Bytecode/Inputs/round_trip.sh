#!/bin/sh
# usage: round_trip.sh SCRATCH FILE...
# Bytecode, its text, that text written in the file's own version, and its text again must all agree.
set -eu
scratch=$1
shift
for file; do
  minor=$(od -An -tu1 -j9 -N1 "$file" | tr -d ' ')
  tile-opt "$file" --print-locations -o "$scratch.mlir"
  tile-opt "$scratch.mlir" --emit-bytecode="13.$minor" -o "$scratch.tileirbc"
  tile-opt "$scratch.tileirbc" --print-locations | diff "$scratch.mlir" -
done
