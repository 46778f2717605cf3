"""usage: patch_bytes.py FILE OLD NEW. Copies a file to standard output, with some bytes, given in hex, replaced."""

import sys
from pathlib import Path

contents, old, new = Path(sys.argv[1]).read_bytes(), bytes.fromhex(sys.argv[2]), bytes.fromhex(sys.argv[3])
if contents.count(old) != 1:
    sys.exit(f"the file has {old.hex()} {contents.count(old)} times")
sys.stdout.buffer.write(contents.replace(old, new))
