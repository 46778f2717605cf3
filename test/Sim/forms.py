"""Checks the simulator, form by form, against NumPy and against a GPU's stored answers.

  forms.py FOLDER               compare the simulator with NumPy and with the answers in h100.json
  forms.py FOLDER --no-answers  compare it with NumPy alone
  forms.py FOLDER --record      run on an sm_90 GPU, write h100.json, and say where the GPU differs from NumPy
  forms.py FOLDER --ptxas=PATH  only assemble the forms

FOLDER receives each form's PTX, input and output. A form for another GPU than the H100 need not have an answer.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import blackwell_forms
import numpy as np
import scalar_forms
import tensor_forms
from harness import run

SEEDS = (0, 1, 2)  # late, early and random completion


def digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


def answer(form, output):
    """The first hash ties the second to this kernel and input."""
    return f"{digest(form.ptx.encode() + form.input.tobytes())} {digest(output.tobytes())}"


def differences(form, output):
    found, expected = output.view("u8"), form.expected.view("u8")
    places = np.flatnonzero(found != expected)
    shown = places[:: max(len(places) // 12, 1)]
    lines = [f"\n  {form.describe(8 * i)}: found {found[i]:#018x}, expected {expected[i]:#018x}" for i in shown]
    return f"{len(places)} of {len(found)} words differ from NumPy{''.join(lines)}" if lines else None


def simulate(form, options, answers):
    for seed in SEEDS:
        output, errors = run(options.tile_run, options.folder, form, ["--device=sim", f"--seed={seed}", *form.options])
        problem = errors or "tile-run failed" if output is None else differences(form, output)
        if problem:
            return f"with seed {seed}, {problem}"
    stored, found = answers.get(form.name, ""), answer(form, output)
    if options.no_answers or stored == found or (not stored and form.target != "sm_90a"):
        return None
    return "the GPU's answer differs" if stored[:16] == found[:16] else "no answer has been recorded for this kernel"


def record(form, options, answers):
    output, errors = run(options.tile_run, options.folder, form, ["--device=cuda"], timeout=30)
    if output is None:
        return errors or "tile-run failed"
    answers[form.name] = answer(form, output)
    return differences(form, output)


def assemble(form, options, answers):
    path = options.folder / f"{form.name}.ptx"
    path.write_text(form.ptx)
    command = [options.ptxas, f"-arch={form.target}", path, "-o", os.devnull]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stderr or "ptxas failed" if done.returncode else None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tile-run", default="tile-run")
    parser.add_argument("--answers", type=Path, default=Path(__file__).with_name("h100.json"))
    parser.add_argument("--only", default="", help="a regular expression for the names of forms")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--no-answers", action="store_true")
    mode.add_argument("--record", action="store_true")
    mode.add_argument("--ptxas")
    options = parser.parse_args()

    options.folder.mkdir(parents=True, exist_ok=True)
    modules = [tensor_forms, scalar_forms] + ([] if options.record else [blackwell_forms])
    forms = [form for module in modules for form in module.forms() if re.search(options.only, form.name)]
    answers = json.loads(options.answers.read_text()) if options.answers.exists() else {}
    check = record if options.record else assemble if options.ptxas else simulate
    with ThreadPoolExecutor(min(os.cpu_count(), 16)) as pool:
        problems = list(pool.map(lambda form: check(form, options, answers), forms))
    if options.record:
        options.answers.write_text(json.dumps(answers, indent=0, sort_keys=True) + "\n")
    for form, problem in zip(forms, problems, strict=True):
        if problem:
            print(f"{form.name}: {problem}")
    print(f"{problems.count(None)} of {len(forms)} forms passed")
    return 1 if any(problems) or not forms else 0


if __name__ == "__main__":
    sys.exit(main())
