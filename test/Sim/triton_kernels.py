"""Kernels in Triton and Gluon that compute out = a * transpose(b) + c, and a way to get their PTX without a GPU."""

import triton
import triton.language as tl
from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon._runtime import GluonASTSource
from triton.experimental.gluon.language.nvidia import blackwell
from triton.experimental.gluon.language.nvidia.blackwell import mbarrier


@triton.jit
def places(ROWS: tl.constexpr, COLUMNS: tl.constexpr, PITCH: tl.constexpr):
    return tl.arange(0, ROWS)[:, None] * PITCH + tl.arange(0, COLUMNS)[None, :]


@triton.jit
def gemm(out, a, b, c, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    """Triton chooses the layouts and pipelines the loop."""
    total = tl.load(c + places(M, N, N))
    for k in range(0, K, K // 4):
        left = tl.load(a + k + places(M, K // 4, K))
        right = tl.load(b + k + places(N, K // 4, K)).T
        total = tl.dot(left, right, total, out_dtype=total.dtype)
    tl.store(out + places(M, N, N), total)


@triton.jit
def scaled_gemm(
    out, a, b, c, a_scales, b_scales,
    M: tl.constexpr, N: tl.constexpr, K: tl.constexpr, SCALES: tl.constexpr, A: tl.constexpr, B: tl.constexpr,
):  # fmt: skip
    left = tl.load(a + places(M, K, K))
    right = tl.load(b + places(N, K, K)).T
    left_scales = tl.load(a_scales + places(M, SCALES, SCALES))
    right_scales = tl.load(b_scales + places(N, SCALES, SCALES))
    total = tl.dot_scaled(left, left_scales, A, right, right_scales, B, tl.load(c + places(M, N, N)))
    tl.store(out + places(M, N, N), total)


@gluon.jit
def grid(ROWS: gl.constexpr, COLUMNS: gl.constexpr, PITCH: gl.constexpr, LAYOUT: gl.constexpr):
    rows = gl.arange(0, ROWS, gl.SliceLayout(1, LAYOUT))
    return rows[:, None] * PITCH + gl.arange(0, COLUMNS, gl.SliceLayout(0, LAYOUT))[None, :]


@gluon.constexpr_function
def shared_layout(rows, columns, span, bits):
    """A span of 16 bytes is no swizzle."""
    if span > 16:
        return gl.NVMMASharedLayout(span, bits)
    along = [[0, 1 << i] for i in range(columns.bit_length() - 1)]
    across = [[1 << i, 0] for i in range(rows.bit_length() - 1)]
    chunk = (128 // bits).bit_length() - 1
    return gl.SharedLinearLayout(along[:chunk] + across + along[chunk:], alignment=128)


@gluon.jit
def to_shared(pointer, ROWS: gl.constexpr, COLUMNS: gl.constexpr, SPAN: gl.constexpr):
    bits: gl.constexpr = pointer.dtype.element_ty.primitive_bitwidth
    layout: gl.constexpr = gl.BlockedLayout([1, 128 // bits], [16, 2], [4, 1], [1, 0])
    shared: gl.constexpr = shared_layout(ROWS, COLUMNS, SPAN, bits)
    values = gl.load(pointer + grid(ROWS, COLUMNS, COLUMNS, layout))
    return gl.allocate_shared_memory(values.dtype, [ROWS, COLUMNS], shared, values)


@gluon.jit
def to_tensor_memory(pointer, ROWS: gl.constexpr, COLUMNS: gl.constexpr, LAYOUT: gl.constexpr):
    memory = blackwell.allocate_tensor_memory(pointer.dtype.element_ty, [ROWS, COLUMNS], LAYOUT)
    memory.store(gl.load(pointer + grid(ROWS, COLUMNS, COLUMNS, memory.get_reg_layout())))
    return memory


@gluon.jit
def operand(pointer, ROWS: gl.constexpr, K: gl.constexpr, PLACE: gl.constexpr, SPAN: gl.constexpr):
    """An MN-major operand is transposed in global memory too."""
    if PLACE == "tmem":
        return to_tensor_memory(pointer, ROWS, K, blackwell.TensorMemoryLayout((ROWS, K), 1))
    elif PLACE == "mn":
        return to_shared(pointer, K, ROWS, SPAN).permute((1, 0))
    else:
        return to_shared(pointer, ROWS, K, SPAN)


@gluon.constexpr_function
def copyable_layout(rows):
    """For eight scales a row. A line of 16 bytes has four scales of each of four rows that lie 32 apart."""
    bases = [[0, 1], [0, 2], [32, 0], [64, 0], [1, 0], [2, 0], [4, 0], [8, 0], [16, 0], [0, 4]]
    return gl.SharedLinearLayout(bases + [[128, 0]] * (rows > 128))


@gluon.jit
def scales(pointer, ROWS: gl.constexpr, COUNT: gl.constexpr, COPIES: gl.constexpr, other):
    """Returns them in tensor memory, and the shared memory that must outlive the MMA: their source, or else `other`."""
    if COPIES:
        values = gl.load(pointer + grid(ROWS, COUNT, COUNT, gl.BlockedLayout([1, COUNT], [32, 1], [4, 1], [1, 0])))
        staged = gl.allocate_shared_memory(values.dtype, [ROWS, COUNT], copyable_layout(ROWS), values)
        memory = blackwell.allocate_tensor_memory(values.dtype, [ROWS, COUNT], blackwell.TensorMemoryScalesLayout())
        blackwell.fence_async_shared()
        blackwell.tcgen05_copy(staged, memory)
        return memory, staged
    else:
        return to_tensor_memory(pointer, ROWS, COUNT, blackwell.TensorMemoryScalesLayout()), other


@gluon.jit
def one_mma(
    out, a, b, c, a_scales, b_scales,
    M: gl.constexpr, N: gl.constexpr, K: gl.constexpr, SCALES: gl.constexpr, A: gl.constexpr, B: gl.constexpr,
    A_PLACE: gl.constexpr, A_SPAN: gl.constexpr, B_PLACE: gl.constexpr, B_SPAN: gl.constexpr,
    ADDS: gl.constexpr, COPIES: gl.constexpr, WIDTH: gl.constexpr, ROWS: gl.constexpr,
):  # fmt: skip
    """An instruction multiplies ROWS rows, and the accumulator moves in slices of WIDTH columns."""
    left = operand(a, M, K, A_PLACE, A_SPAN)
    right = operand(b, N, K, B_PLACE, B_SPAN).permute((1, 0))
    total = blackwell.allocate_tensor_memory(c.dtype.element_ty, [M, N], blackwell.TensorMemoryLayout((ROWS, N), 1))
    layout: gl.constexpr = total.slice(0, WIDTH).get_reg_layout()
    for n in gl.static_range(0, N, WIDTH):
        total.slice(n, WIDTH).store(gl.load(c + n + grid(M, WIDTH, N, layout)))
    done = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
    mbarrier.init(done, count=1)
    blackwell.fence_async_shared()
    if SCALES:
        left_scales, left_source = scales(a_scales, M, SCALES, COPIES, done)
        right_scales, right_source = scales(b_scales, N, SCALES, COPIES, done)
        blackwell.tcgen05_mma_scaled(left, right, total, left_scales, right_scales, A, B, use_acc=ADDS)
        in_use = [left, right, left_source, right_source]
    else:
        blackwell.tcgen05_mma(left, right, total, use_acc=ADDS)
        in_use = [left, right]
    blackwell.tcgen05_commit(done)
    mbarrier.wait(done, 0, deps=in_use)
    for n in gl.static_range(0, N, WIDTH):
        gl.store(out + n + grid(M, WIDTH, N, layout), total.slice(n, WIDTH).load(layout))


def mark_unsigned(module):
    """Triton's IR and its lowering have unsigned MMAs, but neither front end can ask for one."""
    unit = ir.builder(module.context).get_unit_attr()
    module.walk(lambda op: op.get_name() == "ttng.tc_gen5_mma" and op.get_result(0).set_attr("is_unsigned", unit))
    return module


def compile_to_ptx(kernel, capability, pointers, constants):
    """Returns the PTX and the bytes of dynamic shared memory. It does not run ptxas."""

    def change_stages(backend=None, stages=None, *_):
        if stages:
            stages["cubin"] = lambda ptx, metadata: b""
        if stages and constants.get("A") == "u8":
            stages["glir"] = lambda module, metadata: mark_unsigned(module)
        return "", ""  # for the key of Triton's cache

    triton.knobs.runtime.add_stages_inspection_hook = change_stages
    constants = {name: value for name, value in constants.items() if name in kernel.arg_names}
    signature = {name: "constexpr" if name in constants else f"*{pointers[name]}" for name in kernel.arg_names}
    aligned = {(i,): [["tt.divisibility", 16]] for i, name in enumerate(kernel.arg_names) if name not in constants}
    source = (GluonASTSource if kernel.is_gluon() else ASTSource)(kernel, signature, constants, aligned)
    compiled = triton.compile(source, GPUTarget("cuda", capability, 32))
    return compiled.asm["ptx"], compiled.metadata.shared
