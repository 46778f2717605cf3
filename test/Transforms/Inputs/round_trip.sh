#!/bin/sh
# round_trip.sh TARGET SCRATCH FILE...
set -eu
target=$1
scratch=$2
shift 2
for file in "$@"; do
  rm -rf "$scratch"
  # Unlike tile-opt, tile-llc schedules again when shared memory runs out.
  TILE_DUMP_DIR=$scratch tile-llc "$file" --mcpu "$target" --verify-each -o "$scratch.ptx"
  scheduled=$(find "$scratch" -name '*.mlir' | sort -V | tail -n 1)
  grep -q ' schedule {.*shared_bytes' "$scheduled"
  tile-opt "$scheduled" | diff "$scheduled" -
done
