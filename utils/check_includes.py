"""Checks that includes point one way, down the layers. usage: check_includes.py [ROOT]"""
import re
import sys
from pathlib import Path

# A folder of lib/ may include itself and the layers before its own.
LAYERS = [["Support"], ["IR", "Target", "Cache", "Sim", "Trace"], ["Asm", "Bytecode", "Analysis", "Layout", "Interp"],
          ["Transforms"], ["Lowering"], ["Driver"], ["Runtime"], ["Host"]]
DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer}
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def fault(place: Path, quote: str, header: str) -> str | None:
    folder = place.parts[1] if place.parts[0] == "lib" else None
    target = header.partition("/")[0]
    if target in ("llvm", "llvm-c"):
        allowed = folder == "Lowering" or (folder, header) == ("Support", "llvm-c/blake3.h")
        return None if allowed else "only Lowering may include LLVM"
    if place.parts[0] in ("include", "examples"):
        return None if quote == "<" and target not in DEPTH or target == "tile" else "this may use only the public API"
    if folder is None or target in (folder, "tile") or (quote == "<" and target not in DEPTH):
        return None
    if folder not in DEPTH or target not in DEPTH:
        return "expected a path from lib/, between folders that the layers name"
    return None if DEPTH[target] < DEPTH[folder] else f"{folder} may not depend on {target}"


def main(root: Path) -> int:
    faults = 0
    for top in ("examples", "include", "lib", "tools"):
        for path in sorted(p for p in (root / top).rglob("*") if p.suffix in (".c", ".h", ".def")):
            place = path.relative_to(root)
            for number, line in enumerate(path.read_text().splitlines(), 1):
                if (include := INCLUDE.match(line)) and (why := fault(place, include[1], include[2])):
                    print(f"{place}:{number}: error: {include[2]}: {why}")
                    faults += 1
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1]))
