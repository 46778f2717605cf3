#!/bin/sh
# Takes the command line of tileiras, `INPUT --gpu-name TARGET -o OUTPUT`, and writes PTX, after the sed script in EDIT.
tile-llc "$1" --mcpu "$3" -o "$5" && sed -i "${EDIT:-}" "$5"
