"""Checks the wheel on a machine with a GPU, PyTorch and Triton. Needs no network. Prints a line for each check, and
goes on after one that fails.

usage: installed.py TILECODEGEN_WHEEL [CUDA_TILE_WHEEL]

The wheels go into a temporary environment that also sees this Python's packages.
"""
import os
import re
import site
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
work = tempfile.TemporaryDirectory()
WORK = Path(work.name).resolve()
PREFIX = WORK / "environment"
PACKAGES = Path(sysconfig.get_path("purelib", "venv" if sys.version_info >= (3, 11) else "posix_prefix",
                                   {"base": str(PREFIX)}))


def run(*command, **variables):
    caches = {name: str(WORK / name) for name in ("CUDA_TILE_CACHE_DIR", "TRITON_CACHE_DIR", "TILE_CACHE_DIR")}
    environment = os.environ | caches | {"PATH": f"{PREFIX}/bin:{os.environ['PATH']}"} | variables
    done = subprocess.run(command, env=environment, cwd=WORK, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, timeout=50, check=False)
    assert done.returncode == 0, f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stdout}"
    return done.stdout


def unpack(wheel):
    """What pip would do with these wheels, for a Python that has no pip."""
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.infolist():
            data = re.match(r"[^/]+\.data/data/(.*)", member.filename)
            path = PREFIX / data[1] if data else PACKAGES / member.filename
            if not member.is_dir():
                path.parent.mkdir(parents=True, exist_ok=True)
                contents = archive.read(member)
                path.write_bytes(re.sub(rb"(?m)^[^/]+\.data/data/", b"../../../", contents) if path.name == "RECORD"
                                 else contents)
                path.chmod(member.external_attr >> 16 & 0o777 or 0o644)


def the_wheels_install():
    venv.create(PREFIX, symlinks=True)
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    (PACKAGES / "outer.pth").write_text("".join(f"import site; site.addsitedir({name!r})\n" for name in folders))
    wheels = [Path(name).resolve() for name in sys.argv[1:]]
    has_pip = subprocess.call([PREFIX / "bin/python", "-c", "import pip"], stderr=subprocess.DEVNULL) == 0
    if has_pip:
        run("python", "-m", "pip", "install", "--no-index", "--no-deps", "--no-compile", "--ignore-installed", *wheels)
    for wheel in [] if has_pip else wheels:
        unpack(wheel)
    build = run(PREFIX / "bin/tile-llc", "--version").split()[-1]
    return f"{'by pip' if has_pip else 'unpacked, without pip'}, build {build}"


def the_doctor_reports_the_gpu():
    report = run("tile-exec", "--doctor")
    assert f"{PREFIX}/libexec/tile/tileiras" in report and re.search(r"(?m)^GPU .*, sm_\d+$", report), report
    return "\n" + report.rstrip()


def a_cutile_kernel_runs_through_our_compiler():
    output = run("tile-exec", "python", ROOT / "examples/matmul.py", TILE_DUMP_DIR=str(WORK / "stages"))
    made = [path for path in (WORK / "stages").rglob("*.ptx") if re.search(r"\.entry \w*matmul", path.read_text())]
    assert made, f"our compiler left no PTX of the kernel:\n{output}"
    assert "The product is exact." in output, output
    return output.strip()


def the_library_compiles_before_and_after_triton():
    return run("python", ROOT / "test/gpu/Inputs/beside_triton.py", ROOT / "examples/matmul.mlir").strip()


def main():
    checks = [the_wheels_install, the_doctor_reports_the_gpu, a_cutile_kernel_runs_through_our_compiler,
              the_library_compiles_before_and_after_triton]
    failed = 0
    for check in checks:
        start = time.monotonic()
        try:
            verdict = f"ok: {check()}"
        except (AssertionError, OSError, subprocess.TimeoutExpired) as error:
            verdict = f"FAILED: {error}"
            failed += 1
        print(f"{check.__name__.replace('_', ' ')} ({time.monotonic() - start:.1f} s) {verdict}", flush=True)
    print(f"{len(checks) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main() if len(sys.argv) in (2, 3) else __doc__)
