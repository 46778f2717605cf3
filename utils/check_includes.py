"""Checks that includes point one way, down the layers. usage: check_includes.py [ROOT]"""
import re
import sys
from pathlib import Path

# What each folder of lib/ may include beside itself.
ALLOWED: dict[str, set[str]] = {"Support": set()}
ALLOWED |= {folder: {"Support"} for folder in ("IR", "Target", "Cache", "Sim", "Trace")}
ALLOWED |= {folder: {"Support", "IR"} for folder in ("Asm", "Bytecode", "Layout", "Interp")}
ALLOWED["Analysis"] = {"Support", "IR", "Target"}
for layer in "Transforms", "Gpu", "Lowering", "Driver", "Runtime", "Host":
    ALLOWED[layer] = set(ALLOWED)
# A public header counts as part of the lowest folder that implements it.
OWNERS = {"tile/Codegen.h": "Support", "tile/Cache.h": "Cache", "tile/Trace.h": "Trace", "tile/Builder.h": "Driver",
          "tile/Jit.h": "Runtime", "tile/Program.h": "Host"}
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def fault(place: Path, quote: str, header: str) -> str | None:
    folder = place.parts[1] if place.parts[0] == "lib" else None
    first = header.partition("/")[0]
    if first in ("llvm", "llvm-c"):
        allowed = folder == "Lowering" or (folder, header) == ("Support", "llvm-c/blake3.h")
        return None if allowed else "only Lowering may include LLVM"
    if quote == "<" and first not in ALLOWED and first != "tile":
        return None
    if place.parts[0] in ("include", "examples"):
        return None if first == "tile" else "this may use only the public API"
    if folder is None:
        return None
    target = OWNERS.get(header, first)
    if folder not in ALLOWED or target not in ALLOWED or ".." in header:
        return "expected a path from lib/, between folders that the layers name"
    if (folder, header) == ("Sim", "Support/LinearMap.h"):
        return "Sim may use none of the compiler's layout code, or it would share its mistakes"
    return None if target == folder or target in ALLOWED[folder] else f"{folder} may not depend on {target}"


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
