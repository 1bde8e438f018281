"""Random loops of multiplies and adds in few registers, so that factors are often overwritten."""

from random import Random

from shadowfill.flows.amdgpu.bounding import relax
from shadowfill.flows.amdgpu.regions import read_source, regions_of
from shadowfill.flows.amdgpu.register_limits import register_limits_for

MFMA = "v_mfma_f32_16x16x4f32 a[0:3], v14, v15, a[0:3]"


def loop_of(*body, stored=(0, 2)):
    """Only the pairs that start at `stored` are live after it."""
    stores = [f"global_store_dwordx2 v[12:13], v[{at}:{at + 1}], off offset:{4 * at}" for at in stored]
    lines = ["s_nop 15", ".L1:", *body, "s_add_u32 s8, s8, 1", "s_cbranch_scc0 .L1", *stores, "s_endpgm"]
    return "".join(f"{line}\n" for line in [".type f,@function", "f:", *lines])


def relaxed_loop(text, options):
    program, machine = read_source("k.s", text, options)
    (region,) = regions_of(machine, program, None)
    registers = register_limits_for(region, options)
    return region, registers, relax(region.site, registers, options)


def random_loop(seed, size=7):
    rng = Random(seed)
    types = rng.choice(
        [["f32"], ["f32", "pk_f32"], ["f32", "pk_f32"], ["pk_f32"], ["f64"], ["f16"], ["pk_f16"]]
    )
    body, products = [], []
    for _ in range(size):
        kind = rng.choice(["mul", "add"] if products else ["mul"])
        result = rng.randrange(10)
        sources = [rng.choice(products[-3:]) if kind == "add" else rng.randrange(10), rng.randrange(10)]
        body.append(_instruction(rng, kind, rng.choice(types), result, rng.sample(sources, 2)))
        products += [result] * (kind == "mul")
    if rng.random() < 0.3:
        body.insert(rng.randrange(size), MFMA)
    return loop_of(*body, stored=rng.sample(range(0, 10, 2), 2))


def _instruction(rng, kind, type_, result, sources):
    is_packed, is_wide = type_.startswith("pk"), type_ in ("pk_f32", "f64")

    def name(number, file="v"):
        return f"{file}[{number & ~1}:{number | 1}]" if is_wide else f"{file}{number}"

    words = [name(each) for each in sources]
    words[0] = name(sources[0] % 4, "s") if rng.random() < 0.15 else words[0]
    clamp = " clamp" * (rng.random() < 0.1)
    if is_packed:
        lists = [each for each in ("op_sel", "op_sel_hi", "neg_lo", "neg_hi") if rng.random() < 0.3]
        modifiers = "".join(f" {each}:[{rng.randrange(2)},{rng.randrange(2)}]" for each in lists)
        return f"v_pk_{kind}_{type_[3:]} {name(result)}, {', '.join(words)}{modifiers}{clamp}"
    if kind == "add" and not is_wide:
        kind = rng.choice(["add", "sub", "subrev"])
    if type_ == "f32" and rng.random() < 0.2:
        return f"v_{kind}_f32 {name(result)}, {rng.choice(['0x3fb8aa3b', '2.0', '-0.5', '0'])}, {words[1]}"
    words = [rng.choice(["{}"] * 5 + ["-{}", "|{}|"]).format(each) for each in words]
    return f"v_{kind}_{type_} {name(result)}, {', '.join(words)}{clamp}"
