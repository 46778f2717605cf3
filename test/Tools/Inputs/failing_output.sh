# failing_output.sh COMMAND...: gives it three outputs that fail, and prints its errors on one line. Each run must exit
# with 1. The limit on the size of files stands in for a disk that fills.
refused() {
  errors=$(eval "$1" 2>&1)
  [ $? = 1 ] || { echo "did not exit with 1: $1" >&2; exit 1; }
  printf '%s; ' "$errors"
}
mkfifo pipe
exec 3<> pipe 4> pipe 3<&-
rm pipe
refused "ulimit -f 0; $* -o disk/out"
refused "{ $* > /dev/full; }"
refused "{ $* >&4; }"
echo
