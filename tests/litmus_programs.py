"""Message passing, store buffering and load buffering as LLVM IR, and what llc makes of them."""

import itertools
import random
import re
from dataclasses import dataclass

from shadowfill.toolchain.llc import Llc

# The two cells lie at these offsets from their pointers, by which their accesses are found in the assembly.
X, Y = 272, 528
# Each role makes two accesses. In message passing X is the data; every other cell is atomic.
PATTERNS = {
    "MP": ((("store", X), ("store", Y)), (("load", Y), ("load", X))),
    "SB": ((("store", X), ("load", Y)), (("store", Y), ("load", X))),
    "LB": ((("load", X), ("store", Y)), (("load", Y), ("store", X))),
}
ORDERINGS = ("monotonic", "acq_rel", "seq_cst", "fence acquire/release", "fence acq_rel", "fence seq_cst")
SCOPES = tuple(
    "-".join(filter(None, (scope, suffix)))
    for scope in ("", "agent", "workgroup", "wavefront", "singlethread")
    for suffix in ("", "one-as")
)
SPACES = {"global": 1, "lds": 3, "flat": 0}
CHIPS = ("gfx90a", "gfx942", "gfx950")


@dataclass(frozen=True)
class Litmus:
    """`roles` are those that the function plays, of the pattern's two. `spaces` are X's and Y's."""

    pattern: str
    ordering: str
    scope: str
    spaces: tuple[str, str]
    in_loop: bool
    is_kernel: bool
    roles: tuple[int, ...]
    type: str
    is_wide: bool  # the data of message passing
    is_exchange: bool  # atomic stores are atomicrmw
    one_base: bool  # the cells lie at constant offsets from one pointer, which is the same in all lanes
    is_compared: bool  # what an atomic load gives goes to a compare, and else into a sum
    tgsplit: bool

    @property
    def pairs(self):
        return [PATTERNS[self.pattern][role] for role in self.roles]

    @property
    def synchronises(self):
        """Whether LLVM's model orders the two accesses of a role for other waves."""
        is_strong = "seq_cst" in self.ordering if self.pattern == "SB" else self.ordering != "monotonic"
        is_wide_enough = not self.scope.startswith(("wavefront", "singlethread"))
        return is_strong and is_wide_enough and ("one-as" not in self.scope or self._may_share_space)

    @property
    def may_overlap(self):
        return self._may_share_space and not self.one_base

    @property
    def _may_share_space(self):
        return set(self.spaces) != {"global", "lds"}


def litmus_tests(seed):
    """Each pattern, ordering, scope and pair of spaces, bare and in a loop. The seed deals the rest."""
    chance = random.Random(seed)
    cells = itertools.product(SPACES, repeat=2)
    for pattern, ordering, scope, spaces, in_loop in itertools.product(
        PATTERNS, ORDERINGS, SCOPES, cells, (False, True)
    ):
        # A kernel of one role has its partner in another dispatch.
        is_far = scope.removesuffix("one-as") in ("", "agent", "agent-") and "lds" not in spaces
        is_kernel = chance.random() < 0.6
        plays_both = is_kernel and (not is_far or chance.random() < 0.5)
        yield Litmus(
            *(pattern, ordering, scope, spaces, in_loop, is_kernel),
            roles=(0, 1) if plays_both else (chance.randrange(2),),
            type=chance.choice(["i32", "float"]),
            is_wide=chance.random() < 0.3,
            is_exchange=chance.random() < 0.15,
            one_base=spaces[0] == spaces[1] and chance.random() < 0.5,
            is_compared=chance.random() < 0.5,
            tgsplit="lds" not in spaces and chance.random() < 0.2,
        )


def _pointer(test, cell):
    return f"ptr addrspace({SPACES[test.spaces[cell == Y]]})"


def _access(test, name, kind, cell):
    """A store sends `%{name}.sent`, and a load gives `%{name}.got`."""
    place, scalar = f"{_pointer(test, cell)} %at{cell}", test.type
    if test.pattern == "MP" and cell == X:
        if not test.is_wide:
            load, store = f"%{name}.got = load {scalar}, {place}", f"store {scalar} %{name}.sent, {place}"
            return [load if kind == "load" else store]
        wide = f"<4 x {scalar}>"
        if kind == "store":
            filled = f"%{name}.all = insertelement {wide} zeroinitializer, {scalar} %{name}.sent, i32 0"
            return [filled, f"store {wide} %{name}.all, {place}"]
        sum_up = "add.v4i32(" if scalar == "i32" else "fadd.v4f32(float -0.0, "
        summed = f"%{name}.got = call {scalar} @llvm.vector.reduce.{sum_up}{wide} %{name}.all)"
        return [f"%{name}.all = load {wide}, {place}", summed]
    one_way = "acquire" if kind == "load" else "release"
    ordering = {"acq_rel": one_way, "seq_cst": "seq_cst"}.get(test.ordering, "monotonic")
    atomic = f"{_scope(test)} {ordering}, align 4"
    if kind == "load":
        return [f"%{name}.got = load atomic {scalar}, {place} {atomic}"]
    if test.is_exchange:
        return [f"%{name}.old = atomicrmw xchg {place}, {scalar} %{name}.sent {atomic}"]
    return [f"store atomic {scalar} %{name}.sent, {place} {atomic}"]


def _scope(test):
    return f'syncscope("{test.scope}")' if test.scope else ""


def _fences(test, first, second):
    if not test.ordering.startswith("fence"):
        return []
    kinds = [test.ordering.removeprefix("fence ")]
    if kinds == ["acquire/release"]:
        kinds = ["acquire"] * (first == "load") + ["release"] * (second == "store") or ["release"]
    return [f"fence {_scope(test)} {kind}" for kind in kinds]


def _role(test, role):
    """The first access waits for slow work and the second does not, so that a scheduler would swap them."""
    name, scalar = f"r{role}", test.type
    add = "add" if scalar == "i32" else "fadd"
    first, second = PATTERNS[test.pattern][role]
    code = [f"{name}:"]
    for value, type_, start in (
        ("i", "i32", "0"),
        ("x", "float", "%seed"),
        ("sum", scalar, "zeroinitializer"),
    ):
        again = f", [%{name}.{value}.next, %{name}]" * test.in_loop
        code.append(f"%{name}.{value} = phi {type_} [{start}, %entry]{again}")
    code += [
        f"%{name}.i.next = add i32 %{name}.i, 1",
        f"%{name}.exp = call float @llvm.amdgcn.exp2.f32(float %{name}.x)",
        f"%{name}.x.next = call float @llvm.amdgcn.sin.f32(float %{name}.exp)",
        f"%{name}.a.sent = bitcast float %{name}.x.next to {scalar}",
        f"%{name}.b.sent = "
        + (f"bitcast i32 %{name}.i.next to i32" if scalar == "i32" else f"fadd float %{name}.x, 1.0"),
        *_access(test, f"{name}.a", *first),
        *_fences(test, first[0], second[0]),
        *_access(test, f"{name}.b", *second),
    ]
    total = f"%{name}.sum"
    for which, (kind, cell) in (("b", second), ("a", first)):
        got, new = f"%{name}.{which}.got", f"%{name}.{which}.sum"
        if kind == "store":
            continue
        if test.is_compared and (test.pattern, cell) != ("MP", X):
            compare = "icmp ne i32" if scalar == "i32" else "fcmp one float"
            code.append(f"{new}.set = {compare} {got}, zeroinitializer")
            code.append(f"{new} = select i1 {new}.set, {scalar} {total}, {scalar} %{name}.a.sent")
        else:
            code.append(f"{new} = {add} {scalar} {total}, {got}")
        total = new
    code.append(f"%{name}.sum.next = {add} {scalar} {total}, %{name}.a.sent")
    if test.in_loop:
        code.append(f"%{name}.more = icmp ne i32 %{name}.i.next, %trips")
    code.append(f"br i1 %{name}.more, label %{name}, label %end" if test.in_loop else "br label %end")
    return code


def _function(test, name):
    convention, scalar = ("amdgpu_kernel", "") if test.is_kernel else ("", "inreg")
    arguments = ", ".join(f"{_pointer(test, cell)} {scalar} %base{cell}" for cell in (X, Y))
    code = [
        f"define {convention} void @{name}({arguments}, ptr addrspace(1) {scalar} %out, "
        f'i32 {scalar} %trips, float %seed) "target-features"="{"-+"[test.tgsplit]}tgsplit" {{',
        "entry:",
        "%lane = call i32 @llvm.amdgcn.workitem.id.x()",
    ]
    for cell in (X, Y):
        pointer = _pointer(test, cell)
        base, lane = (X, "0") if test.one_base else (cell, "%lane")
        code.append(f"%row{cell} = getelementptr inbounds nuw [1024 x i8], {pointer} %base{base}, i32 {lane}")
        code.append(f"%at{cell} = getelementptr inbounds nuw i8, {pointer} %row{cell}, i32 {cell}")
    if len(test.roles) == 1:
        code.append(f"br label %r{test.roles[0]}")
    else:
        code.append("%wave = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %lane)")
        code += ["%is_first = icmp ult i32 %wave, 64", "br i1 %is_first, label %r0, label %r1"]
    code += (line for role in test.roles for line in _role(test, role))
    results = ", ".join(f"[%r{role}.sum.next, %r{role}]" for role in test.roles)
    code += ["end:", f"%result = phi {test.type} {results}"]
    return "\n".join([*code, f"store {test.type} %result, ptr addrspace(1) %out", "ret void", "}"])


def compiled(tests, chip):
    """Each test's function as a file of its own, with names that do not tell equal ones apart."""
    source = "\n".join(_function(test, f"f{number}") for number, test in enumerate(tests))
    llc = Llc(("-mtriple=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-O1", "-asm-verbose=false"), seconds=600)
    bodies = re.findall(r"^f\d+:\n(.*?)^\.Lfunc_end", llc.read(source, "litmus.ll"), re.S | re.M)
    head = f'.amdgcn_target "amdgcn-amd-amdhsa--{chip}"\n.text\n.type f,@function\nf:\n'
    return [head + re.sub(r"\bf\d+\b", "f", re.sub(r"\.LBB\d+_", ".LBB0_", body)) for body in bodies]
