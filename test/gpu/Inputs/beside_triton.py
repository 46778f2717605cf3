"""Compiles a file with the installed library before and after Triton, which has an LLVM of its own, does its work."""
import ctypes as c
import sys
from pathlib import Path

import tilecodegen

CUBIN, PTX = 1, 2
# Loaded globally, its symbols could stand in for Triton's if it exported any of LLVM's.
library = c.CDLL(str(tilecodegen.library_path()), c.RTLD_GLOBAL)


def compile_file():
    source = Path(sys.argv[1]).read_bytes()
    context, module, artifact, data, size = c.c_void_p(), c.c_void_p(), c.c_void_p(), c.c_void_p(), c.c_size_t()
    assert library.tile_context_create(None, None, c.byref(context)) == 0
    assert library.tile_module_parse(context, None, source, c.c_size_t(len(source)), c.byref(module)) == 0
    assert library.tile_compile(module, None, c.byref(artifact)) == 0
    parts = {}
    for part in CUBIN, PTX:
        assert library.tile_artifact_part(context, artifact, part, c.byref(data), c.byref(size)) == 0
        parts[part] = c.string_at(data, size.value)
    library.tile_artifact_destroy(artifact)
    library.tile_context_destroy(context)
    assert parts[CUBIN].startswith(b"\x7fELF") and b"wgmma" in parts[PTX]
    return parts[PTX]


before = compile_file()

import torch  # noqa: E402
import triton  # noqa: E402
import triton.language as tl  # noqa: E402


@triton.jit
def double(x, size: tl.constexpr):
    places = x + tl.arange(0, size)
    tl.store(places, 2 * tl.load(places))


x = torch.arange(1024.0).cuda()
double[(1,)](x, 1024)
assert torch.equal(x.cpu(), 2 * torch.arange(1024.0)), "Triton's result is wrong"
assert compile_file() == before, "the PTX has changed"
print(f"the same {len(before)} bytes of PTX on both sides of Triton {triton.__version__}")
