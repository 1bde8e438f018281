"""Follows one path through assembly text and models the two counters. It shares no code with shadowfill."""

import re
from dataclasses import dataclass

TRIPS = range(1, 8)
_NEVER = 10**9


@dataclass
class Issued:
    text: str
    at: int
    done: int = _NEVER


def issued(text, start, trips):
    """From the label `start`. The one loop runs `trips` times, and no other branch is taken."""
    lines = [line for raw in text.splitlines() if (line := raw.partition(";")[0].strip())]
    labels = {line[:-1]: index for index, line in enumerate(lines) if line.endswith(":")}
    index, trace, queues = labels[start], [], {"vmcnt": [], "lgkmcnt": []}
    while (line := lines[index]) != "s_endpgm":
        index += 1
        target = line.split()[-1]
        if line.startswith("s_cbranch") and ("_exit" in target or labels[target] < index):
            trips -= 1
            if (trips == 0) if "_exit" in target else (trips > 0):
                index = labels[target]
        elif line.startswith("s_branch"):
            index = labels[target]
        trace.append(Issued(line, len(trace)))
        for name, left in re.findall(r"(vmcnt|lgkmcnt)\((\d+)\)", line):
            while len(queues[name]) > int(left) and (left == "0" or "s_load" not in str(queues[name])):
                queues[name].pop(0).done = len(trace) - 1
        if line.startswith(("global_", "buffer_", "ds_", "s_load")):
            queues["vmcnt" if line[0] in "gb" else "lgkmcnt"].append(trace[-1])
    return trace


def runs(trace, pattern):
    return [one for one in trace if re.search(pattern, one.text)]
