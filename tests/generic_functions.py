"""Functions of generic MIR, written out or drawn at random."""

import textwrap

_MODE_KEYS = [f"{width}-{way}-denormals" for width in ("fp32", "fp64-fp16") for way in ("input", "output")]


def function(body, name="f", flush=False):
    mode = "".join(f"    {key}: {str(not flush).lower()}\n" for key in _MODE_KEYS)
    code = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    return f"---\nname: {name}\nmachineFunctionInfo:\n  mode:\n{mode}body: |\n  bb.0:\n{code}\n...\n"


def arithmetic(lines, results, kind="s32", **options):
    """`lines` such as `p = contract FMUL a b` compute from a to f, which are loaded; `results` are stored."""
    body = ["%at:_(p1) = COPY $vgpr0_vgpr1"]
    body += [
        f"%{name}:_({kind}) = G_LOAD %at(p1) :: (volatile load ({kind}), addrspace 1)" for name in "abcdef"
    ]
    for line in lines:
        result, _, *words = line.split()
        at = next(index for index, word in enumerate(words) if word.isupper())
        sources = ", ".join(f"%{name}" for name in words[at + 1 :])
        body.append(" ".join([f"%{result}:_({kind}) =", *words[:at], f"G_{words[at]}", sources]))
    body += [
        f"G_STORE %{name}({kind}), %at(p1) :: (volatile store ({kind}), addrspace 1)" for name in results
    ]
    return function("\n".join(body), **options)


def random_function(rng, name, kinds=("s16", "s32", "s32", "s64", "<2 x s16>", "<2 x s32>", "<4 x s32>")):
    names, lines, unread = list("abcdef"), [], []
    for index in range(rng.randint(3, 10)):
        opcode = rng.choice(["FMUL"] * 4 + ["FADD"] * 3 + ["FSUB"] * 2 + ["FNEG"])
        pool = names[:6] if opcode == "FMUL" and rng.random() < 0.8 else names[-4:]
        sources = rng.sample(pool, 1 if opcode == "FNEG" else 2)
        lines.append(f"t{index} = {'contract' * (rng.random() < 0.8)} {opcode} {' '.join(sources)}")
        unread = [*(each for each in unread if each not in sources), f"t{index}"]
        names.append(f"t{index}")
    return arithmetic(lines, unread, rng.choice(kinds), name=name, flush=rng.random() < 0.3)
