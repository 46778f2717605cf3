"""Writes a file to standard output as another editor would save it, or a module that tests a limit."""

import sys
from pathlib import Path

how, argument = sys.argv[1:]
if how == "nested":
    depth = int(argument)
    data = ("entry @k(%c: tile<i1>) {" + "if %c {" * depth + "}" * depth + "}").encode()
elif how == "modules":
    data = b"cuda_tile.module @m {}\n" * int(argument)
elif how == "windows":
    text = "// Größe\n" + Path(argument).read_text().rstrip()
    data = text.replace("  ", "\t").replace("\n", "\r\n").encode("utf-8-sig")
elif how == "mac":
    data = Path(argument).read_bytes().replace(b"\n", b"\r")
else:
    data = Path(argument).read_text().encode(how)
sys.stdout.buffer.write(data)
