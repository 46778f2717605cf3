"""Kernels for Blackwell that are written from the PTX ISA. They have what Triton's lack: fences and scale selectors."""

import numpy as np
from harness import Form, as_bytes, kernel, random_bytes
from tensor_forms import (
    accumulator_fragments,
    encode,
    fill_shared,
    load_registers,
    matrix,
    operand_fragments,
    scaled_matrix,
    store_registers,
    swizzled,
    vector,
    wait_for,
    warp_mma,
)

B, READY, DONE, SLOT = 16384, 18432, 18440, 18448  # places in shared memory, after A
BEFORE, AFTER = "tcgen05.fence::before_thread_sync;", "tcgen05.fence::after_thread_sync;"


def scale_fragment(bits, byte, thread):
    """Lines g and g + 8 are in neighbouring threads of quad g. The rest of the registers is noise."""
    groups, count = len(bits) // 8, bits.shape[1]
    quads = random_bytes(f"{byte} {thread}", 128).reshape(8, 4, 4)
    quads[:, thread * groups : (thread + 1) * groups, byte : byte + count] = bits.reshape(groups, 8, -1).swapaxes(0, 1)
    return quads.reshape(32, 4).view("u4")


def scaled_mma(kind, type, scale_type, count, a_selectors, b_selectors):
    name, k = f"mma_{kind}_{count}X", 64 if type == "e2m1" else 32
    a, a_bits, a_scales = scaled_matrix(name + "a", type, 16, k, scale_type, k // count)
    b, b_bits, b_scales = scaled_matrix(name + "b", type, 8, k, scale_type, k // count)
    c = matrix(name, "f32", 16, 8)
    parts = {"a": operand_fragments(a_bits, 2), "b": operand_fragments(b_bits, 1)}
    parts["d"] = accumulator_fragments(encode(c, "f32"))
    parts["r"] = np.hstack([scale_fragment(a_scales, *a_selectors), scale_fragment(b_scales, *b_selectors)])
    opcode = f"m16n8k{k}.row.col.kind::{kind}.block_scale.scale_vec::{count}X.f32.{type}.{type}.f32.{scale_type}"
    scales = ", %r0, {{{}, {}}}, %r1, {{{}, {}}}".format(*a_selectors, *b_selectors)
    form = warp_mma(name, opcode, parts, accumulator_fragments(encode(a @ b.T + c, "f32")), "sm_120a", scales)
    form.options = ("--waive=forms",)
    return form


def issue(step):
    """What the fifth warp does in a step. The first adds to the accumulator, and the second replaces it."""
    text = wait_for(READY, step) + f"{AFTER} // issuer {step}\n"
    for k in range(4):
        for register, place in ("%x1", 0), ("%x2", B):
            text += f"add.u32 %r1, %s, {place + 32 * k};\nshr.u32 %r1, %r1, 4;\n"
            text += f"mov.b64 {register}, {{%r1, 0x40004040}};\n"
        text += f"setp.ne.u32 %p3, {int(k > 0 or step == 0)}, 0;\n"
        text += "@%p2 tcgen05.mma.cta_group::1.kind::f16 [%r4], %x1, %x2, 0x08040010, %p3;\n"
    return text + f"@%p2 tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%s+{DONE}];\n"


def work(step):
    """What the first four warps do in a step: fetch B, hand over the accumulator, and read it back."""
    return f"""@%first mbarrier.expect_tx.shared.b64 [%s+{READY}], 2048;
@%first cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes
  [%s+{B}], [%in+{B + 2048 * step}], 2048, [%s+{READY}];
{BEFORE} // worker {step}
mbarrier.arrive.shared.b64 _, [%s+{READY}];
{wait_for(DONE, step)}{AFTER} // worker {step}
tcgen05.ld.sync.aligned.32x32b.x16.b32 {vector("d", 16, 16 * step)}, [%r5];
tcgen05.wait::ld.sync.aligned; // worker {step}
"""


def tcgen05_pipeline():
    """A warp-specialized kernel that gives A * B0 + C and A * B1, each of 128 x 16."""
    a, b, c = matrix("a", "f16", 128, 64), matrix("b", "f16", 32, 64), matrix("c", "f32", 128, 16)
    body = f"""setp.ge.u32 %p2, %t, 128;
@%first mbarrier.init.shared.b64 [%s+{READY}], 128;
@%first mbarrier.init.shared.b64 [%s+{DONE}], 1;
@%p2 tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%s+{SLOT}], 32;
@%p2 tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;
{fill_shared(160, B)}ld.shared.b32 %r4, [%s+{SLOT}];
@%p2 bra issue;
and.b32 %r5, %t, 96;
mad.lo.u32 %r5, %r5, 65536, %r4;
{load_registers("a", 16, B + 4096)}tcgen05.st.sync.aligned.32x32b.x16.b32 [%r5], {vector("a", 16)};
tcgen05.wait::st.sync.aligned;
{work(0)}{work(1)}{store_registers("d", 32)}{BEFORE} // last
bar.arrive 1, 160;
ret;
issue:
elect.sync _|%p2, -1;
{issue(0)}{issue(1)}bar.sync 1, 160;
tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r4, 32;"""
    data = as_bytes(*(swizzled(as_bytes(encode(operand, "f16")), 128) for operand in (a, b)), encode(c, "f32"))
    expected = encode(a @ b.T + np.pad(c, ((0, 0), (0, 16))), "f32")
    return Form("pipeline_tcgen05", kernel(160, SLOT + 4, body, "sm_100a"), data, as_bytes(expected))


def forms():
    yield scaled_mma("mxf8f6f4", "e5m2", "ue8m0", 1, (3, 1), (1, 2))
    yield scaled_mma("mxf4", "e2m1", "ue8m0", 2, (2, 0), (0, 3))
    yield scaled_mma("mxf4nvf4", "e2m1", "ue4m3", 4, (0, 1), (0, 1))
    yield tcgen05_pipeline()
