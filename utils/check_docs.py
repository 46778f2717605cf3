"""Runs or compiles the examples in the README and docs/, and follows their links.

usage: check_docs.py BUILD_FOLDER [PAGE...]

docs/testing.md says how a page marks its examples.
"""

import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"(?P<notes>(?:^<!--(?:(?!-->).)*-->\n)*)^```(?P<language>\w*)\n(?P<code>.*?)^```$", re.M | re.S)
NOTE = re.compile(r"<!-- *([\w ]+):\s*(.*?)\s*-->", re.S)
NOTE_NAMES = {"file", "given", "excerpt of", "output of", "run by", "not run"}


@dataclass
class Example:
    line: int
    language: str
    code: str
    notes: dict[str, str]


def examples_in(text: str) -> list[Example]:
    return [Example(text.count("\n", 0, block.start("code")), block["language"], block["code"],
                    dict(NOTE.findall(block["notes"]))) for block in BLOCK.finditer(text)]


def run(command: list[str], code: str, folder: Path) -> str | None:
    """Gives the code to the command as a file, and says what went wrong, if anything."""
    (folder / ".example").write_text(code)
    done = subprocess.run([*command, ".example"], cwd=folder, text=True, errors="replace", stdin=subprocess.DEVNULL,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, timeout=300)
    return f"exit code {done.returncode}\n{done.stderr}" if done.returncode else None


def check_c(example: Example, folder: Path) -> str | None:
    code = example.notes.get("given", "") + "\n" + example.code
    if "#include" not in example.code:  # statements, which may ignore statuses to be brief
        headers = ["dlpack/dlpack.h", "stdio.h", *(f"tile/{path.name}" for path in ROOT.glob("include/tile/*.h"))]
        code = "".join(f"#include <{name}>\n" for name in headers) + f"int example(void) {{\n{code}\nreturn 0;\n}}\n"
    command = ["cc", "-fsyntax-only", "-std=c99", "-Werror", "-Wno-unused-result", f"-I{ROOT}/include", "-xc"]
    return run(command, code, folder)


def missing_from(name: str, wanted: list[str]) -> str | None:
    text = (ROOT / name).read_text()
    missing = [each for each in wanted if each not in text]
    return f"{name} lacks: {missing[0]}" if missing else None


def plain(text: str) -> str:
    return re.sub(r"\s+", " ", re.sub(r"%\w+", "%", text)).strip()


def missing_from_output(command: str, shown: str, folder: Path) -> str | None:
    """The command must fail only if the page shows an error."""
    done = subprocess.run(["bash", "-euo", "pipefail", "-c", command], cwd=folder, text=True, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=300)
    if done.returncode and "error:" not in shown:
        return f"exit code {done.returncode}\n{done.stdout}"
    rest = plain(done.stdout)
    for part in filter(None, map(plain, re.split(r"\.\.\.|\n", shown))):
        _, found, rest = rest.partition(part)
        if not found:
            return f"the output lacks: {part}"
    return None


def check_session(example: Example, folder: Path) -> str | None:
    """Each command follows a `$`, and is followed by its output."""
    for step in re.split(r"^\$ ", example.code, flags=re.M)[1:]:
        command, _, shown = step.partition("\n")
        if fault := missing_from_output(example.notes.get("given", "") + "\n" + command, shown, folder):
            return fault
    return None


def check_example(example: Example, folder: Path) -> str | None:
    notes, code = example.notes, example.code
    if unknown := notes.keys() - NOTE_NAMES:
        return f"unknown note '{min(unknown)}'"
    if "file" in notes:
        (folder / notes["file"]).parent.mkdir(exist_ok=True)
        (folder / notes["file"]).write_text(code)
    if "excerpt of" in notes:
        return missing_from(notes["excerpt of"], [part.strip() for part in code.split("...")])
    if "output of" in notes:
        return missing_from_output(notes["output of"], code, folder)
    if "run by" in notes:
        return missing_from(notes["run by"], re.findall(r"[^\s\\]+", re.sub(r"#.*", "", code)))
    if "not run" in notes:
        return run(["bash", "-n"], code, folder) if example.language == "sh" else None
    if example.language == "console":
        return check_session(example, folder)
    if example.language == "c":
        return check_c(example, folder)
    commands = {"sh": ["bash", "-euo", "pipefail"], "mlir": ["tile-llc"], "python": [sys.executable]}
    if example.language in commands:
        return run(commands[example.language], notes.get("given", "") + "\n" + code, folder)
    return "commands belong in an sh block" if re.match(r"(build/bin/)?tile-\w+ ", code) else None


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> list[str]:
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text()))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    return broken


def check_page(page: Path, build: Path) -> tuple[int, list[str]]:
    """Returns the number of examples, and the faults."""
    faults = [f"{page}: error: broken link: {link}" for link in broken_links(page)]
    examples = examples_in(page.read_text())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, target in ("build", build), ("examples", ROOT / "examples"), ("test", ROOT / "test"):
            (folder / name).symlink_to(target)
        os.environ.pop("TILE_CACHE", None)  # a reader has the cache on
        os.environ.update(XDG_CACHE_HOME=scratch, CUDA_TILE_CACHE_DIR=f"{scratch}/cutile", PYTHONDONTWRITEBYTECODE="1")
        for example in examples:
            if fault := check_example(example, folder):
                faults.append(f"{page}:{example.line}: error: {fault}")
    return sum(example.language in ("sh", "console", "c", "mlir", "python") for example in examples), faults


def main(build: str, *names: str) -> int:
    os.environ["PATH"] = os.pathsep.join([f"{Path(build).resolve()}/bin", str(Path(sys.executable).parent),
                                          os.environ["PATH"]])
    pages = [Path(name) for name in names] or [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
    results = [check_page(page, Path(build).resolve()) for page in pages]
    faults = [fault for _, found in results for fault in found]
    print(*faults, f"{len(pages)} pages, {sum(count for count, _ in results)} examples, {len(faults)} faults", sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
