# shellcheck shell=bash
# Installs what is missing, and builds. Sourced by utils/quickstart, utils/check and .ci/run, in the checkout's root.

build_packages=(gcc libc6-dev libstdc++-12-dev cmake ninja-build llvm-22-dev libzstd-dev zlib1g-dev libdlpack-dev
                libhiredis-dev python3 python3-venv ca-certificates)
test_packages=(g++ make llvm-22-tools libcmocka-dev redis-server)

say() {
  printf '\n== %s\n' "$*"
}

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

has() {
  command -v "$1" > /dev/null
}

is_debian_12() {
  grep -qsx 'ID=debian' /etc/os-release && grep -qx 'VERSION_ID="12"' /etc/os-release
}

require_tools() {
  local missing=() tool
  for tool in cc cmake ninja python3; do
    has "$tool" || missing+=("$tool")
  done
  has llvm-config-22 || [[ $(llvm-config --version 2> /dev/null) == 22.* ]] || missing+=("LLVM 22")
  ((${#missing[@]} == 0)) || fail "missing: ${missing[*]}.
Packages are installed automatically only on Debian 12. Install your system's equivalents of these, and run this again:
  $*
LLVM 22 must have its static libraries and the NVPTX target, and its llvm-config must be on PATH.
Ubuntu has it from https://apt.llvm.org, and Fedora as llvm-devel and llvm-static."
}

install_system_packages() {
  if ! is_debian_12; then
    require_tools "$@"
    return
  fi
  local missing=() as_root=() package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID)); then
    has sudo || fail "run this as root first: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" \
    > /dev/null || fail "apt-get failed. LLVM 22 is in bookworm-security, which must be among the package sources."
}

# Our PTX is of version 9.0, which needs CUDA 13.
has_cuda_toolkit() {
  local ptxas release
  ptxas=$(command -v ptxas) || return
  release=$("$ptxas" --version | sed -n 's/.*release \([0-9]*\)\..*/\1/p')
  ((release >= 13)) && [[ -f $(dirname "$(readlink -f "$ptxas")")/../nvvm/libdevice/libdevice.10.bc ]]
}

# Installs utils/requirements/NAME.txt into .venv, for each NAME that is new or has changed.
install_python_packages() {
  local name
  if ! .venv/bin/python -m pip --version &> /dev/null; then
    python3 -m venv --clear .venv
  fi
  for name in "$@"; do
    if ! cmp -s "utils/requirements/$name.txt" ".venv/$name.txt"; then
      say "Installing utils/requirements/$name.txt into .venv"
      .venv/bin/python -m pip install -q --disable-pip-version-check -r "utils/requirements/$name.txt"
      cp "utils/requirements/$name.txt" .venv
    fi
  done
}

# The same, but each into a folder of its own, .venv/apart/NAME, where only the tests that ask for it find it.
install_python_packages_apart() {
  local name folder
  for name in "$@"; do
    folder=.venv/apart/$name
    if ! cmp -s "utils/requirements/$name.txt" "$folder/$name.txt"; then
      say "Installing utils/requirements/$name.txt into $folder"
      rm -rf "$folder"
      .venv/bin/python -m pip install -q --disable-pip-version-check --target "$folder" -r "utils/requirements/$name.txt"
      cp "utils/requirements/$name.txt" "$folder"
    fi
  done
}

prepare_to_build() {
  install_system_packages "${build_packages[@]}" "$@"
  install_python_packages run
  has_cuda_toolkit || install_python_packages cuda
}

prepare_to_test() {
  prepare_to_build "${test_packages[@]}" "$@"
  install_python_packages test
  install_python_packages_apart nvidia old-cutile
}

# build FOLDER [CMAKE_OPTION...]
build() {
  say "Building in $1"
  cmake -S . -B "$1" -G Ninja --log-level=WARNING "${@:2}" || return
  if [[ -t 1 ]]; then
    ninja -C "$1"
  else
    ninja -C "$1" --quiet
  fi
}
