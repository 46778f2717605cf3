"""A small kernel for each form of the tensor-core, copy and swizzle instructions, with what NumPy expects of it."""

import itertools

import numpy as np
from harness import UNTOUCHED, Form, as_bytes, kernel, random_bytes

SIZES = {"f16": 2, "bf16": 2, "tf32": 4, "f32": 4, "e4m3": 1, "e5m2": 1, "s8": 1, "u8": 1, "s32": 4, "f64": 8}
MAP_TYPES = {"u8": (0, 1), "u16": (1, 2), "s32": (3, 4), "u64": (4, 8), "f16": (6, 2), "f32": (7, 4), "f64": (9, 8)}
MAP_TYPES |= {"bf16": (10, 2), "tf32": (11, 4)}
SPANS = (16, 32, 64, 128)  # 16 is no swizzle


def matrix(seed, type, rows, columns):
    """Values whose products and sums are exact in every type."""
    values = random_bytes(seed, rows * columns).reshape(rows, columns).astype(np.int64)
    return values if type == "u8" else values - 128 if type in ("s8", "s32") else values % 9 - 4


def encode(values, type):
    if type in ("s8", "u8", "s32"):
        return values.astype(f"u{SIZES[type]}")
    if type == "bf16":
        return (values.astype("f4").view("u4") >> 16).astype("u2")
    if type == "e5m2":
        return (values.astype("f2").view("u2") >> 8).astype("u1")
    if type == "e4m3":
        bits = (values / 256).astype("f2").view("u2")
        return (bits >> 8 & 0x80 | bits >> 7 & 0x7F).astype("u1")
    return values.astype(f"f{SIZES[type]}").view(f"u{SIZES[type]}")


def scaled_matrix(seed, type, rows, columns, scale_type, block):
    """The values after scaling, the bits of the elements, and the bits of the scale of each `block` of them."""
    choices = random_bytes(seed + "scales", rows * columns // block).reshape(rows, -1).astype(np.int64) % 5
    scales = 2.0 ** (choices - 2) if scale_type == "ue8m0" else (choices + 2) / 4
    scale_bits = (choices + 125).astype("u1") if scale_type == "ue8m0" else encode(scales, "e4m3")
    if type == "e2m1":
        codes = random_bytes(seed, rows * columns).reshape(rows, columns) % 16
        values = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])[codes % 8] * np.where(codes < 8, 1, -1)
        bits = codes[:, ::2] | codes[:, 1::2] << 4
    else:
        values = matrix(seed, type, rows, columns)
        bits = encode(values, type)
    return values * scales.repeat(block, 1), bits, scale_bits


def swizzled(image, span, start=0):
    """Chunk c of the 128-byte line l moves to c ^ l, in as many bits as the span has chunks."""
    chunks = np.arange(image.size // 16)
    return image.reshape(-1, 16)[chunks ^ (chunks + start // 16) // 8 % (span // 16)].reshape(-1)


def operand_fragments(bits, groups):
    """[thread, register] of a matrix with K along its rows, of which each warp has 8 * groups."""
    words = np.ascontiguousarray(bits).view("u4")
    words = words.reshape(-1, groups, 8, words.shape[1] // 4, 4)  # warp, group, row, part of K, word
    return words.transpose(0, 2, 4, 3, 1).reshape(words.shape[0] * 32, -1)


def accumulator_fragments(bits):
    parts = bits.reshape(-1, 2, 8, bits.shape[1] // 8, 4, 2)  # warp, half, row, block, pair, column
    return np.ascontiguousarray(parts.transpose(0, 2, 4, 3, 1, 5)).reshape(parts.shape[0] * 32, -1).view("u4")


def vector(prefix, count, first=0):
    return "{" + ", ".join(f"%{prefix}{first + i}" for i in range(count)) + "}"


def load_registers(prefix, count, offset):
    loads = (f"ld.global.b32 %{prefix}{i}, [%x0+{offset + 4 * i}];\n" for i in range(count))
    return f"mad.wide.u32 %x0, %t, {4 * count}, %in;\n" + "".join(loads)


def store_registers(prefix, count):
    stores = (f"st.global.b32 [%x0+{4 * i}], %{prefix}{i};\n" for i in range(count))
    return f"mad.wide.u32 %x0, %t, {4 * count}, %out;\n" + "".join(stores)


def copy_words(threads, size, array, action):
    """Runs `action` for each word, with its shared address in %r1 and its address in `array` in %x0."""
    return f"""{{
mul.lo.u32 %r0, %t, 4;
again:
setp.ge.u32 %p0, %r0, {size};
@%p0 bra done;
add.u32 %r1, %s, %r0;
mad.wide.u32 %x0, %r0, 1, {array};
{action}
add.u32 %r0, %r0, {4 * threads};
bra again;
done:
}}
"""


def fill_shared(threads, size):
    copy = copy_words(threads, size, "%in", "ld.global.b32 %r2, [%x0];\nst.shared.b32 [%r1], %r2;")
    return copy + "fence.proxy.async.shared::cta;\nbar.sync 0;\n"


def dump_shared(threads, size):
    return copy_words(threads, size, "%out", "ld.shared.b32 %r2, [%r1];\nst.global.b32 [%x0], %r2;")


def wait_for(barrier, parity):
    return f"{{ again: mbarrier.try_wait.parity.shared::cta.b64 %p1, [%s+{barrier}], {parity}; @!%p1 bra again; }}\n"


def matrix_access(stores, count, transposes):
    name = f"{'st' if stores else 'ld'}matrix_x{count}{'_trans' * transposes}"
    opcode = f"{name[:8]}.sync.aligned.m8n8.x{count}{'.trans' * transposes}.shared.b16"
    data = random_bytes(name, 512 + 128 * count)
    rows = data[:512].view("u2").reshape(32, 8).copy()
    order = np.arange(8 * count) * 5 % 32
    body = fill_shared(32, 512) + "mul.lo.u32 %r0, %t, 5;\nand.b32 %r0, %r0, 31;\nmad.lo.u32 %r0, %r0, 16, %s;\n"
    if stores:
        matrices = data[512:].view("u2").reshape(8, 4, count, 2).transpose(2, 0, 1, 3).reshape(count, 8, 8)
        rows[order] = (matrices.transpose(0, 2, 1) if transposes else matrices).reshape(-1, 8)
        body += load_registers("a", count, 512) + f"{opcode} [%r0], {vector('a', count)};\nbar.sync 0;\n"
        return Form(name, kernel(32, 512, body + dump_shared(32, 512)), data, as_bytes(rows))
    matrices = rows[order].reshape(count, 8, 8)
    expected = (matrices.transpose(0, 2, 1) if transposes else matrices).reshape(count, 32, 2).transpose(1, 0, 2)
    body += f"{opcode} {vector('a', count)}, [%r0];\n" + store_registers("a", count)
    return Form(name, kernel(32, 512, body), data, as_bytes(expected))


def product_operands(name, types, m, n, k):
    """The bits of A, of B transposed and of C, and the values of the product and of C."""
    result, a_type, b_type = types
    a, b, c = matrix(name + "a", a_type, m, k), matrix(name + "b", b_type, n, k), matrix(name + "c", result, m, n)
    a_bits = encode(a, a_type)
    if a_type == "tf32":  # the low bits must be ignored
        a_bits |= random_bytes(name, 2 * m * k).view("u2").reshape(m, k) >> 3
    return a_bits, encode(b, b_type), encode(c, result), a @ b.T, c


def warp_mma(name, opcode, parts, expected, target, more_operands=""):
    """`parts` has the fragments of the registers %a, %b and %d, and of any others that `more_operands` names."""
    body, offset = "", 0
    for prefix, part in parts.items():
        body += load_registers(prefix, part.shape[1], offset)
        offset += part.nbytes
    operands = ", ".join(vector(prefix, parts[prefix].shape[1]) for prefix in "dabd")
    body += f"mma.sync.aligned.{opcode} {operands}{more_operands};\n"
    body += store_registers("d", parts["d"].shape[1])
    return Form(name, kernel(32, 16, body, target), as_bytes(*parts.values()), as_bytes(expected))


def mma(k, *types, target="sm_90a"):
    name = f"mma_k{k}_{'_'.join(types)}"
    a, b, c, product, addend = product_operands(name, types, 16, 8, k)
    parts = {"a": operand_fragments(a, 2), "b": operand_fragments(b, 1), "d": accumulator_fragments(c)}
    expected = accumulator_fragments(encode(product + addend, types[0]))
    return warp_mma(name, f"m16n8k{k}.row.col.{'.'.join(types)}.{types[0]}", parts, expected, target)


def short_mma(a_type, b_type, modifier):
    """Turing's MMA of eight rows. The addends are so near the ends of s32 that many sums overflow."""
    name = f"mma_m8_{a_type}_{b_type}{modifier.replace('.', '_')}"
    a, b, _, product, addend = product_operands(name, ("s32", a_type, b_type), 8, 8, 16)
    addend = np.where(addend < 0, -(2**31) - addend, 2**31 - 1 - addend)
    sums = np.clip(product + addend, -(2**31), 2**31 - 1) if modifier else product + addend
    parts = {"a": operand_fragments(a, 1), "b": operand_fragments(b, 1), "d": encode(addend, "s32").reshape(32, 2)}
    return warp_mma(name, f"m8n8k16.row.col{modifier}.s32.{a_type}.{b_type}.s32", parts, encode(sums, "s32"), "sm_75")


def mma_f64():
    a, b, c, product, addend = product_operands("mma_f64", ("f64",) * 3, 8, 8, 4)
    body = """mad.wide.u32 %x0, %t, 8, %in;
ld.global.b64 %x1, [%x0];
ld.global.b64 %x2, [%x0+256];
mad.wide.u32 %x0, %t, 16, %in;
ld.global.v2.b64 {%x3, %x4}, [%x0+512];
mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%x3, %x4}, {%x1}, {%x2}, {%x3, %x4};
mad.wide.u32 %x0, %t, 16, %out;
st.global.v2.b64 [%x0], {%x3, %x4};"""
    return Form("mma_f64", kernel(32, 16, body), as_bytes(a, b, c), as_bytes(encode(product + addend, "f64")))


def tall_mma_f64():
    """Two products of eight rows, with the same B."""
    a, b, c, product, addend = product_operands("tall_mma_f64", ("f64",) * 3, 16, 8, 4)
    body = """.reg .b64 %left<2>, %sum<4>;
mad.wide.u32 %x0, %t, 8, %in;
ld.global.b64 %left0, [%x0];
ld.global.b64 %left1, [%x0+256];
ld.global.b64 %x1, [%x0+512];
mad.wide.u32 %x0, %t, 16, %in;
ld.global.v2.b64 {%sum0, %sum1}, [%x0+768];
ld.global.v2.b64 {%sum2, %sum3}, [%x0+1280];
mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64
  {%sum0, %sum1, %sum2, %sum3}, {%left0, %left1}, {%x1}, {%sum0, %sum1, %sum2, %sum3};
mad.wide.u32 %x0, %t, 16, %out;
st.global.v2.b64 [%x0], {%sum0, %sum1};
st.global.v2.b64 [%x0+512], {%sum2, %sum3};"""
    return Form("tall_mma_f64", kernel(32, 16, body), as_bytes(a, b, c), as_bytes(encode(product + addend, "f64")))


def async_copy(cache, size, wait):
    """Lane t copies to the place of lane 31 - t, and reads t % (size + 1) bytes."""
    name = f"cp_async_{cache}{size}_{wait}"
    data = random_bytes(name, 32 * size)
    kept = np.arange(size) < (np.arange(32) % (size + 1))[:, None]
    waits = {
        "group": "cp.async.commit_group;\ncp.async.commit_group;\ncp.async.wait_group 1;\nbar.sync 0;\n",
        "all": "cp.async.wait_all;\nbar.sync 0;\n",
        "noinc": "cp.async.mbarrier.arrive.noinc.shared.b64 [%s+512];\n" + wait_for(512, 0),
        "arrive": "cp.async.mbarrier.arrive.shared.b64 [%s+512];\nmbarrier.arrive.shared.b64 _, [%s+512];\n"
        + wait_for(512, 0),
    }
    body = f"""@%first mbarrier.init.shared.b64 [%s+512], 32;
bar.sync 0;
xor.b32 %r0, %t, 31;
mad.lo.u32 %r0, %r0, {size}, %s;
mad.wide.u32 %x0, %t, {size}, %in;
rem.u32 %r1, %t, {size + 1};
cp.async.{cache}.shared.global [%r0], [%x0], {size}, %r1;
{waits[wait]}{dump_shared(32, 32 * size)}"""
    return Form(name, kernel(32, 520, body), data, as_bytes((data.reshape(32, size) * kept)[::-1]))


def build_map(index, scratch, array, offset, type, sizes, strides, box, span, fill=0):
    """Has one whole warp put a tensor map at %map<index>, through 128 bytes of shared memory at `scratch`."""
    fields = [("global_address", "b64", "%x0"), ("rank", "b32", len(sizes) - 1)]
    for i, (size, side) in enumerate(zip(sizes, box, strict=True)):
        fields += [("global_dim", "b32", f"{i}, {size}"), ("box_dim", "b32", f"{i}, {side}")]
        fields += [("element_stride", "b32", f"{i}, 1")]
    fields += [("global_stride", "b64", f"{i}, {stride}") for i, stride in enumerate(strides)]
    fields += [("elemtype", "b32", MAP_TYPES[type][0]), ("interleave_layout", "b32", 0)]
    fields += [("swizzle_mode", "b32", SPANS.index(span)), ("fill_mode", "b32", fill)]
    replaces = "".join(
        f"@%p2 tensormap.replace.tile.{field}.shared::cta.b1024.{width} [%s+{scratch}], {value};\n"
        for field, width, value in fields
    )
    return f"""mov.u32 %r0, %laneid;
setp.eq.u32 %p2, %r0, 0;
mad.lo.u32 %r0, %r0, 4, %s;
st.shared.b32 [%r0+{scratch}], 0;
bar.warp.sync -1;
add.u64 %x0, {array}, {offset};
{replaces}bar.warp.sync -1;
mov.u64 %map{index}, maps;
add.u64 %map{index}, %map{index}, {128 * index};
tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned
  [%map{index}], [%s+{scratch}], 128;
cp.async.bulk.commit_group;
cp.async.bulk.wait_group.read 0;
cvta.global.u64 %map{index}, %map{index};
fence.proxy.tensormap::generic.acquire.gpu [%map{index}], 128;
"""


def tensor_operand(index, corner):
    return f"[%map{index}, {{{', '.join(map(str, corner))}}}]"


def tensor_load(index, place, corner, barrier):
    opcode = f"cp.async.bulk.tensor.{len(corner)}d.shared::cluster.global.mbarrier::complete_tx::bytes"
    return f"{opcode} [%s+{place}], {tensor_operand(index, corner)}, [%s+{barrier}];\n"


def nearest_tf32(data):
    bits = data.view("u4")
    return as_bytes(bits + 0xFFF + (bits >> 13 & 1) & 0xFFFFE000)


def tensor_copy(name, type, sizes, box, corner, span=16, strides=None, start=0, fill=0, tensor=None):
    """Loads or stores one box at byte `start` of shared memory. Dimensions are innermost first."""
    element = MAP_TYPES[type][1]
    pitches = list(itertools.accumulate([-(-sizes[0] * element // 16) * 16 + 16, *sizes[1:]], lambda a, b: a * b))
    strides = pitches[:-1] if strides is None else strides
    tensor = random_bytes(name, pitches[-1]) if tensor is None else np.resize(tensor, pitches[-1])
    coordinates = np.indices(box[::-1]).reshape(len(box), -1)[::-1].T + corner
    # A store clips its rows only to whole chunks of 16 bytes.
    limits = [-(-sizes[0] * element // 16) * 16 // element, *sizes[1:]] if "store" in name else sizes
    inside = np.repeat(((coordinates >= 0) & (coordinates < limits)).all(1), element)
    places = ((coordinates @ [element, *strides])[:, None] + np.arange(element)).reshape(-1)[inside]
    size = -(-(start + inside.size) // 128) * 128
    image = random_bytes(name + "shared", size)
    window = slice(start, start + inside.size)
    body = f"@%first mbarrier.init.shared.b64 [%s+{size + 128}], 1;\n" + fill_shared(32, size)
    if "store" in name:
        expected = np.full(tensor.size, UNTOUCHED, np.uint8)
        expected[places] = swizzled(image[window], span, start)[inside]
        body += build_map(0, size, "%out", 0, type, sizes, strides, box, span)
        body += f"""@%first cp.async.bulk.tensor.{len(box)}d.global.shared::cta.bulk_group
  {tensor_operand(0, corner)}, [%s+{start}];
cp.async.bulk.commit_group;
cp.async.bulk.wait_group 0;"""
    else:
        loaded = np.resize(as_bytes(np.uint16(0x7FF7 * fill)), inside.size)
        loaded[inside] = nearest_tf32(tensor[places]) if type == "tf32" else tensor[places]
        expected = image.copy()
        expected[window] = swizzled(loaded, span, start)
        body += build_map(0, size, "%in", size, type, sizes, strides, box, span, fill)
        body += f"@%first mbarrier.arrive.expect_tx.shared.b64 _, [%s+{size + 128}], {inside.size};\n"
        body += "@%first " + tensor_load(0, start, corner, size + 128) + wait_for(size + 128, 0) + dump_shared(32, size)
    return Form(name, kernel(32, size + 136, body), as_bytes(image, tensor), expected)


def tensor_copies():
    for verb in "tma_load", "tma_store":
        for span in SPANS:
            yield tensor_copy(f"{verb}_swizzle{span}", "f16", [200, 30], [span // 2, 16], [8, 3], span)
        yield tensor_copy(f"{verb}_swizzle128_offset", "bf16", [200, 30], [64, 11], [8, 3], 128, start=384)
        yield tensor_copy(f"{verb}_1d", "s32", [100], [64], [48])
        yield tensor_copy(f"{verb}_2d_edge", "f32", [24, 10], [16, 8], [16, 5], 64)
        yield tensor_copy(f"{verb}_2d_ragged", "u16", [27, 10], [16, 8], [16, 5], 32)
        yield tensor_copy(f"{verb}_3d", "u8", [160, 5, 4], [128, 4, 3], [48, 2, 1], 128)
        yield tensor_copy(f"{verb}_4d", "u64", [10, 3, 4, 3], [6, 2, 3, 2], [6, 1, 2, 0])
        yield tensor_copy(f"{verb}_5d", "f64", [6, 3, 2, 3, 4], [4, 2, 2, 2, 3], [2, 2, 0, 1, 2], 32)
    yield tensor_copy("tma_load_negative", "f16", [40, 6], [64, 16], [-16, -3], 128)
    yield tensor_copy("tma_load_outside", "f32", [40, 6], [8, 8], [48, 0])
    yield tensor_copy("tma_load_stride0", "f32", [40, 12], [32, 8], [4, 6], 128, strides=[0])
    yield tensor_copy("tma_load_permuted", "u16", [16, 4, 6], [16, 4, 4], [0, 1, 1], strides=[192, 32])
    for type in "f16", "bf16", "f32", "f64":
        yield tensor_copy(f"tma_load_nan_{type}", type, [9, 3], [16, 4], [0, 0], fill=1)
    # Below, at and above a tie, after even and odd last bits, in both signs.
    tails = [0, 1, 0xFFF, 0x1000, 0x1001, 0x1FFF, 0x2000, 0x2FFF, 0x3000, 0x3001, 0x7FF000, 0x7FEFFF]
    for kind, heads in ("normal", [0x3F800000, 0xC2000000]), ("extreme", [0, 0x80000000, 0x7F000000]):
        values = np.array([head | tail for head in heads for tail in tails], "u4")
        yield tensor_copy(f"tma_load_tf32_{kind}", "tf32", [36], [36], [0], tensor=as_bytes(values))


def shared_operand(bits, major, span, skipped):
    """Lays out [M or N, K] in panels `span` bytes wide, after `skipped` rows. Gives a descriptor for each step of K."""
    bits = np.pad(bits, ((skipped, -(len(bits) + skipped) % 64), (0, 0)), constant_values=0x3C)
    lines = np.ascontiguousarray(bits if major == "k" else bits.T).view("u1")
    image = swizzled(as_bytes(lines.reshape(len(lines), -1, span).transpose(1, 0, 2)), span)
    panel, atom = len(lines) * span, 8 * span
    leading, stride = (atom, panel) if major == "mn" and span == 16 else (panel, atom)
    descriptors = []
    for step in range(4):
        line, byte = (skipped, 32 * step) if major == "k" else (16 * step, 2 * skipped)
        start = byte // span * panel + line * span + byte % span
        descriptors.append(start >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | [0, 3, 2, 1][SPANS.index(span)] << 62)
    return image, descriptors


def descriptor(register, base, bits):
    return f"""add.u32 %r0, %s, {base};
bfe.u32 %r0, %r0, 4, 14;
cvt.u64.u32 {register}, %r0;
add.u64 {register}, {register}, {bits:#x};
"""


def wgmma(types, n, a_major, b_major, span, first_scale="1", signs=(1, 1), skipped=0):
    """Four steps over 128 bytes of K. A is K-major ("k"), M-major ("mn") or in registers ("r")."""
    name = f"wgmma_n{n}_{'_'.join(types)}_{a_major}_{b_major}_swizzle{span}"
    name += {"1": "", "0": "_fresh", "%p2": "_false", "%p3": "_true"}[first_scale]
    name += "_negated" * (signs != (1, 1)) + "_offset" * (skipped > 0)
    size = SIZES[types[1]]
    a, b, c, product, addend = product_operands(name, types, 64, n, 128 // size)
    b_image, b_descriptors = shared_operand(b, b_major, span, skipped)
    a_image, a_descriptors = shared_operand(a, a_major, span, 0) if a_major != "r" else (operand_fragments(a, 2), [])
    c, shared_size = accumulator_fragments(c), b_image.size + a_image.nbytes
    body = fill_shared(128, shared_size) + load_registers("d", c.shape[1], shared_size)
    body += load_registers("a", 16, b_image.size) * (a_major == "r")
    body += "setp.eq.u64 %p2, %in, 0;\nnot.pred %p3, %p2;\nwgmma.fence.sync.aligned;\n"
    options = [] if types[0] == "s32" else list(signs)
    options += [int(major == "mn") for major in (a_major, b_major) if major != "r" and size == 2]
    for step in range(4):
        body += descriptor("%x2", 0, b_descriptors[step])
        body += descriptor("%x1", b_image.size, a_descriptors[step]) if a_descriptors else ""
        operands = [vector("d", c.shape[1]), "%x1" if a_descriptors else vector("a", 4, 4 * step), "%x2"]
        operands += ["1" if step else first_scale, *map(str, options)]
        body += f"wgmma.mma_async.sync.aligned.m64n{n}k{32 // size}.{'.'.join(types)} {', '.join(operands)};\n"
    body += "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;\n" + store_registers("d", c.shape[1])
    result = signs[0] * signs[1] * product + addend * (first_scale in ("1", "%p3"))
    expected = as_bytes(accumulator_fragments(encode(result, types[0])))
    return Form(name, kernel(128, shared_size, body), as_bytes(b_image, a_image, c), expected)


def wgmmas():
    f16, bf16, tf32 = ("f32", "f16", "f16"), ("f32", "bf16", "bf16"), ("f32", "tf32", "tf32")
    for span in SPANS:
        yield wgmma(f16, 128, "k", "mn", span)
        yield wgmma(bf16, 128, "mn", "k", span)
        yield wgmma(bf16, 64, "r", "mn", span)
        yield wgmma(tf32, 32, "k", "k", span)
        yield wgmma(("f32", "e4m3", "e5m2"), 16, "k", "k", span)
        yield wgmma(("s32", "s8", "s8"), 48, "k", "k", span)
    yield wgmma(bf16, 256, "mn", "mn", 128)
    yield wgmma(f16, 8, "k", "k", 128)
    yield wgmma(f16, 24, "r", "k", 64, skipped=8)
    yield wgmma(f16, 32, "k", "mn", 128, skipped=32)
    yield wgmma(("f16", "f16", "f16"), 32, "k", "k", 128)
    yield wgmma(("f16", "e4m3", "e4m3"), 32, "k", "k", 128)
    for types in tf32, ("f32", "e5m2", "e4m3"), ("s32", "u8", "u8"), ("s32", "u8", "s8"):
        yield wgmma(types, 32, "r", "k", 128)
    for scale in "0", "%p2", "%p3":
        yield wgmma(bf16, 16, "k", "k", 128, first_scale=scale)
    yield wgmma(f16, 16, "k", "k", 128, signs=(1, -1))


# The two pipelines compute the first ROWS rows of a 64 x 64 product in four trips, through a ring of two stages.
ROWS, STAGE, EPILOGUE, FULL, EMPTY, SCRATCH = 50, 16384, 32768, 49152, 49168, 49280


def multiply_stage(trip):
    text = "wgmma.fence.sync.aligned;\n"
    for step in range(4):
        bits = 1 << 62 | 64 << 32 | 1 << 16 | 2 * step
        text += descriptor("%x1", trip % 2 * STAGE, bits) + descriptor("%x2", trip % 2 * STAGE + STAGE // 2, bits)
        text += "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
        text += f"{vector('d', 32)}, %x1, %x2, {int(trip + step > 0)}, 1, 1, 0, 0;\n"
    return text + f"wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0; // product {trip}\n"


def pipeline(name, threads, loop):
    a, b, _, product, _ = product_operands(name, ("f32", "f16", "f16"), 64, 64, 256)
    body = "".join(f"mov.b32 %d{i}, 0;\n" for i in range(32)) + loop
    body += "bfe.u32 %r0, %t, 2, 3;\nshr.u32 %r1, %t, 5;\nmad.lo.u32 %r0, %r1, 16, %r0;\nand.b32 %r1, %t, 3;\n"
    body += "mad.lo.u32 %r0, %r0, 256, %s;\nmad.lo.u32 %r0, %r1, 8, %r0;\n"
    for i in range(0, 32, 2):
        body += f"st.shared.v2.b32 [%r0+{EPILOGUE + i % 4 * 1024 + i // 4 * 32}], {vector('d', 2, i)};\n"
    store = f"ld.shared.b32 %r2, [%r1+{EPILOGUE}];\nshr.u32 %r3, %r0, 8;\nsetp.lt.u32 %p1, %r3, {ROWS};\n"
    body += "bar.sync 1, 128;\n" + copy_words(128, 16384, "%out", store + "@%p1 st.global.b32 [%x0], %r2;")
    expected = np.full(16384, UNTOUCHED, np.uint8)
    expected[: ROWS * 256] = as_bytes(encode(product[:ROWS], "f32"))
    return Form(name, kernel(threads, SCRATCH + 256, body), as_bytes(a, b), expected)


def tma_pipeline():
    text = "".join(f"@%first mbarrier.init.shared.b64 [%s+{FULL + 8 * i}], 1;\n" for i in range(4))
    text += "fence.mbarrier_init.release.cluster;\nbar.sync 0;\nsetp.lt.u32 %p0, %t, 128;\n@%p0 bra consume;\n"
    for i in range(2):
        text += build_map(i, SCRATCH + 128 * i, "%in", 32768 * i, "f16", [256, 64], [512], [64, 64], 128)
    text += "elect.sync _|%p0, -1;\n@!%p0 ret;\n"
    for trip in range(4):
        full = FULL + trip % 2 * 8
        text += wait_for(EMPTY + trip % 2 * 8, trip // 2 ^ 1)
        text += f"mbarrier.arrive.expect_tx.shared.b64 _, [%s+{full}], {STAGE};\n"
        text += "".join(tensor_load(i, trip % 2 * STAGE + i * STAGE // 2, [64 * trip, 0], full) for i in range(2))
    text += "ret;\nconsume:\n"
    for trip in range(4):
        text += wait_for(FULL + trip % 2 * 8, trip // 2) + multiply_stage(trip)
        text += f"@%first mbarrier.arrive.shared.b64 _, [%s+{EMPTY + trip % 2 * 8}];\n"
    return pipeline("pipeline_tma", 160, text)


def cp_async_pipeline():
    def fetch(trip):
        copies = (
            f"cp.async.cg.shared.global [%r4+{trip % 2 * STAGE + 2048 * i}], [%x4+{128 * trip + 8192 * i}], 16;\n"
            for i in range(8 * (trip < 4))
        )
        return "".join(copies) + "cp.async.commit_group;\n"

    text = """shr.u32 %r5, %t, 3;
and.b32 %r6, %t, 7;
mad.wide.u32 %x4, %r5, 512, %in;
mad.wide.u32 %x4, %r6, 16, %x4;
and.b32 %r7, %r5, 7;
xor.b32 %r6, %r6, %r7;
mad.lo.u32 %r4, %r5, 128, %s;
mad.lo.u32 %r4, %r6, 16, %r4;
"""
    text += fetch(0) + fetch(1)
    for trip in range(4):
        text += "cp.async.wait_group 1;\nfence.proxy.async.shared::cta;\nbar.sync 2;\n"
        text += multiply_stage(trip) + "bar.sync 3;\n" + fetch(trip + 2)
    return pipeline("pipeline_cp_async", 128, text)


def forms():
    for choice in itertools.product((False, True), (1, 2, 4), (False, True)):
        yield matrix_access(*choice)
    for k, types in (16, "f32 f16"), (16, "f16 f16"), (16, "f32 bf16"), (8, "f32 f16"), (8, "f32 tf32"):
        yield mma(k, *types.split(), types.split()[1])
    for types in "s32 s8 s8", "s32 u8 u8", "s32 s8 u8", "f32 e4m3 e4m3", "f32 e5m2 e4m3":
        yield mma(32, *types.split())
    yield mma(4, "f32", "tf32", "tf32")
    yield mma(16, "s32", "u8", "s8")
    yield mma(8, "f16", "f16", "f16", target="sm_75")
    for choice in ("s8", "s8", ""), ("u8", "u8", ".satfinite"), ("s8", "u8", ".satfinite"), ("u8", "s8", ""):
        yield short_mma(*choice)
    yield mma_f64()
    yield tall_mma_f64()
    for choice in ("ca", 4, "group"), ("ca", 8, "all"), ("ca", 16, "arrive"), ("cg", 16, "noinc"):
        yield async_copy(*choice)
    yield from tensor_copies()
    yield from wgmmas()
    yield tma_pipeline()
    yield cp_async_pipeline()
