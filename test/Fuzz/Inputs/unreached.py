"""Lists the ops of the table, and the types, that the programs on standard input lack."""
import re
import sys
from pathlib import Path

TYPES = """i1 i4 i8 i16 i32 i64 f4E2M1FN f8E4M3FN f8E5M2 f8E8M0FNU f8E5M3FNU f16 bf16 tf32 f32 f64 ptr token
           tensor_view partition_view strided_view gather_scatter_view""".split()

programs = sys.stdin.read()
ops = set(re.findall(r'^TILE_OP\(\w+,\s*"(\w+)"', Path(sys.argv[1]).read_text(), re.M))
used = set(re.findall(r"^\s*(?:%[^=\n]*= )?(?:cuda_tile\.)?(\w+)", programs, re.M))
print(f"{len(ops)} ops, and no program has: {sorted(ops - used)}")
named = set(re.findall(r"(?:<(?:\d+x)*|: )([a-z]\w+)", programs))
print(f"types that no program has: {sorted(set(TYPES) - named)}")
