"""Which orders and completions a litmus test needs, read off llc's code by AMDGPUUsage's "Memory Model".

Nothing here comes from the scheduler or the checker, so that each can be held against it.
"""

import re
from collections import Counter
from functools import cache
from itertools import pairwise

from litmus_programs import X, Y

_COUNTERS = {"ds": ("lgkmcnt",), "s": ("lgkmcnt",), "flat": ("vmcnt", "lgkmcnt")}
_OUT_OF_ORDER = ("s", "flat")
_MEMORY = re.compile(r"(ds|global|flat|buffer|scratch)_|s_load")
_CACHE_CONTROL = re.compile(r"buffer_(wb|inv)")
_MOST_TRIPS = 4


def statements(text):
    lines = (line.partition(";")[0].strip() for line in text.splitlines())
    return [line for line in lines if line]


@cache
def tag(line):
    """`("load", X)` and the like for an access of the pattern, and the opcode for a cache control."""
    if not _MEMORY.match(line):
        return None
    if _CACHE_CONTROL.match(line):
        return line.split()[0]
    cells = [cell for cell in (X, Y) if re.search(rf"(offset:{cell}|, {cell:#x})\b", line)]
    return ("load" if re.match(r"\w+_(load|read)", line) else "store", cells[0]) if cells else None


def _paths(code):
    """The waits and memory instructions of each way through the code that takes a few trips at most."""
    todo = [(0, (), Counter())]
    while todo:
        at, path, seen = todo.pop()
        while not code[at].startswith(("s_endpgm", "s_setpc")):
            line, at = code[at], at + 1
            if line.startswith(("s_branch", "s_cbranch")):
                seen += Counter([at])
                if seen[at] > _MOST_TRIPS:
                    break
                if line.startswith("s_cbranch"):
                    todo.append((at, path, seen))
                at = code.index(f"{line.split()[1]}:")
            elif _MEMORY.match(line) or line.startswith("s_waitcnt"):
                path += (line,)
        else:
            yield path


def _relations(path):
    """(earlier, later, how) for the nth runs of tagged instructions; `how` is `order` or a counter."""
    runs, issued, done = Counter(), [], set()
    queues = {"vmcnt": [], "lgkmcnt": []}
    for line in path:
        for counter, count in re.findall(r"(vmcnt|lgkmcnt)\((\d+)\)", line):
            ordered = [entry for entry in queues[counter] if entry[1]]
            over = ordered[: -int(count)] if int(count) else queues[counter]
            done |= {(name, counter) for name, _ in over if name}
        if line.startswith("s_waitcnt"):
            continue
        name, family = None, line.partition("_")[0]
        if found := tag(line):
            name = (found, runs[found], family)
            runs[found] += 1
            yield from ((earlier, name, "order") for earlier in issued)
            yield from ((earlier, name, counter) for earlier, counter in done)
            issued.append(name)
        for counter in _COUNTERS.get(family, ("vmcnt",)):
            queues[counter].append((name, family not in _OUT_OF_ORDER))


def kept(text):
    """For each count of the tagged instructions, the relations that hold on all paths with that count."""
    found = {}
    for path in set(_paths(statements(text))):
        counts = frozenset(Counter(filter(None, map(tag, path))).items())
        relations = set(_relations(path))
        found[counts] = found.get(counts, relations) & relations
    return found


def needed(test, text):
    """The part of what llc's code keeps on which the pattern depends."""

    def is_needed(earlier, later, how):
        (first, run, family), (second, later_run, later_family) = earlier, later
        is_pair = (first, second) in test.pairs and run <= later_run
        if not test.synchronises:
            return is_pair and how == "order" and test.may_overlap and "store" in (first[0], second[0])
        if not is_pair:
            leads, follows = zip(*test.pairs, strict=True)
            is_control = isinstance(first, str), isinstance(second, str)
            is_between = (first in leads and is_control[1]) or (is_control[0] and second in follows)
            return is_between and run == later_run
        # A workgroup sees each of its two queues in order.
        is_one_cache = test.scope.startswith("workgroup") and not test.tgsplit
        is_in_line = family == later_family and (family == "ds" or (family == "global" and is_one_cache))
        return how == "order" or not is_in_line

    def plays_one_role(counts):
        """llc's code has paths through both, which no wave takes."""
        return sum(pair[0] in dict(counts) for pair in test.pairs) == 1

    paths = filter(lambda item: plays_one_role(item[0]), kept(text).items())
    return {counts: {one for one in relations if is_needed(*one)} for counts, relations in paths}


def form(line):
    """The instruction without its operands."""
    return " ".join([line.split()[0], *re.findall(r"\b(?:sc[01c]|glc|slc|nt)\b|(?:vm|lgkm)cnt\(\d+\)", line)])


def outlines(test, text):
    """For each role, the forms of its two accesses and of the waits and cache controls between them."""
    code = statements(text)
    tags = list(map(tag, code))
    for pair in test.pairs:
        start, end = sorted(map(tags.index, pair))
        between = (at for at in range(start, end + 1) if tags[at] or code[at].startswith("s_waitcnt"))
        yield tags[start] == pair[0], *(form(code[at]) for at in between)


def broken(needs, text):
    now = kept(text)
    assert now.keys() & needs.keys()
    return {one for counts in now.keys() & needs.keys() for one in needs[counts] - now[counts]}


def _registers(text):
    ranges = re.findall(r"\b([vs])(?:(\d+)|\[(\d+):(\d+)\])", text)
    return {
        (file, n) for file, one, low, high in ranges for n in range(int(one or low), int(one or high) + 1)
    }


def _may_pass(line, other):
    def written(text):
        is_silent = re.match(r"\w+_(store|write)|s_(cmp|wait|nop)", text)
        return set() if is_silent else _registers(text.partition(",")[0])

    is_straight = not re.match(r"s_c?branch|.*:$|.*exec", other)
    return is_straight and not (written(line) & _registers(other) or written(other) & _registers(line))


def swaps(text):
    """The code with one tagged instruction moved past its tagged neighbour, where the registers allow it."""
    code = statements(text)
    tagged = [at for at, line in enumerate(code) if tag(line)]
    for first, second in pairwise(tagged):
        head, (one, *between, other), tail = code[:first], code[first : second + 1], code[second + 1 :]
        if all(_may_pass(other, line) for line in (one, *between)):
            yield "\n".join([*head, other, one, *between, *tail, ""])
        elif all(_may_pass(one, line) for line in (*between, other)):
            yield "\n".join([*head, *between, other, one, *tail, ""])


def weaker_waits(text):
    """The code with one count of one wait raised, or left out."""
    for found in re.finditer(r"(vmcnt|lgkmcnt)\((\d+)\)", text):
        never = {"vmcnt": 63, "lgkmcnt": 15}[found[1]]
        for count in (int(found[2]) + 1, never):
            yield f"{text[: found.start()]}{found[1]}({count}){text[found.end() :]}"
