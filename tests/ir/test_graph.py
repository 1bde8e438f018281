import json
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from small_problems import FEATURES, random_problem

from shadowfill.ir.errors import InputError
from shadowfill.ir.graph import read_graph
from shadowfill.ir.graph_writer import write_graph
from shadowfill.ir.graphviz import write_dot
from shadowfill.ir.problem import Edge, Op, Problem, Schedule, Use, Value

EXAMPLE = """{"version": 1,
 "resources": {"issue": 2, "fpu": 1},
 "limits": {"fpr": 4},
 "ops": [{"name": "load", "uses": [{"resource": "issue"}]},
         {"name": "fma", "uses": [{"resource": "issue"}, {"resource": "fpu", "start": 0, "cycles": 2}]}],
 "values": [{"name": "x", "def": "load", "sets": {"fpr": 1}},
            {"name": "sum", "def": "fma", "sets": {"fpr": 1}},
            {"name": "scale", "sets": {"fpr": 1}}],
 "edges": [{"from": "load", "to": "fma", "latency": 3, "value": "x"},
           {"from": "fma", "to": "fma", "latency": 4, "distance": 1, "value": "sum"}]}"""


def read(text):
    return read_graph(text, "g.json")


def test_names_become_indices():
    problem = read(EXAMPLE).problem
    assert problem.ops[1] == Op("fma", (Use("issue"), Use("fpu", 0, 2)))
    assert problem.edges == (Edge(0, 1, 3, value=0), Edge(1, 1, 4, 1, value=1))
    assert problem.values[2] == Value("scale", None, {"fpr": 1})
    assert problem.max_stages == 4


def test_key_order_line_ends_and_a_byte_order_mark_do_not_matter():
    other = "\ufeff" + json.dumps(json.loads(EXAMPLE), sort_keys=True, indent=2).replace("\n", "\r\n")
    assert vars(read(other).problem) == vars(read(EXAMPLE).problem)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "version: "),
        ('"to": "fma", "latency": 3', '"to": "fmaa", "latency": 3', "`fmaa`\n  did you mean `fma`?"),
        ('"value": "x"', '"value": "y"', "edges[0].value: there is no value `y`"),
        ('"def": "load"', '"def": "store"', "values[0].def: there is no op `store`"),
        ('"resource": "fpu"', '"resource": "alu"', "ops[1].uses[1].resource: there is no resource `alu`"),
        ('"name": "fma"', '"name": "load"', "ops[1].name: `load` is also the name of ops[0]"),
        ('"name": "sum"', '"name": "x"', "values[1].name: `x` is also the name of values[0]"),
        ('"latency": 3', '"latency": -3', "edges[0].latency: should not be negative"),
        ('"latency": 3', '"latency": 2.5', "edges[0].latency: "),
        ('"latency": 3', '"latency": true', "edges[0].latency: should be a number"),
        ('"latency": 3', '"latency": 1000000', "edges[0].latency: "),
        ('"distance": 1', '"distance": -1', "edges[1].distance: "),
        ('"cycles": 2', '"cycles": -2', "ops[1].uses[1].cycles: "),
        ('"fpr": 4', '"fpr": -4', "limits.fpr: "),
        ('"fpu": 1', '"fpu": 0', "resources.fpu: "),
        ('"distance"', '"distnace"', "edges[1].distnace: there is no such key\n  did you mean `distance`?"),
        ('"distance": 1', '"distance": 0', "edges[1].distance: this edge closes a cycle of distance 0"),
        ('"to": "fma", "latency": 4, "distance": 1', '"to": "load", "latency": 0', "`load` -> `fma`"),
        ('"to": "fma", "latency": 4, "distance": 1', '"to": "load", "latency": -2, "kind": "anti"', "cycle"),
        ('"value": "x"', '"when": [0]', "edges[0].when[0]: there is no merges[0]"),
        ('"limits"', '"last": "branch", "limits"', "last: there is no op `branch`"),
        ('"limits"', '"merges": [{"parts": ["fma", "fma"], "uses": []}], "limits"', "merges[0].parts: "),
        ('"limits"', '"waits": [{"counter": "vm", "needs": []}], "limits"', "waits[0].counter: "),
        ('"limits"', '"schedule": {"ii": 4, "times": {"load": 0}}, "limits"', "`fma` has no time"),
        ('"limits": {"fpr": 4},', '"limits": {"fpr": 4}', "g.json:4: error: this is not JSON"),
    ],
)  # fmt: skip
def test_a_fault_names_its_field(old, new, message):
    with pytest.raises(InputError) as caught:
        read(EXAMPLE.replace(old, new))
    assert str(caught.value).startswith("g.json")
    assert message in str(caught.value)


def test_an_edge_without_data_may_limit_how_far_ops_drift_apart():
    tied = EXAMPLE.replace('"fma", "latency": 4, "distance": 1', '"load", "latency": -3, "kind": "anti"')
    assert read(tied).problem.edges[1].latency == -3


@pytest.mark.parametrize("features", [["block", "fusions"], list(FEATURES)[1:]])
@pytest.mark.parametrize("seed", range(15))
def test_any_problem_and_schedule_are_read_back_as_they_were(seed, features):
    problem = random_problem(seed, features, ops=8)
    waits = tuple(None if index else 5 for index in range(len(problem.waits)))
    choices = [frozenset(range(len(offered))) for offered in (problem.merges, problem.fusions)]
    schedule = Schedule(9, tuple(range(8)), choices[0], waits, choices[1])
    graph = read(write_graph(problem, schedule))
    assert vars(replace(graph.problem)) == vars(replace(problem))
    assert graph.schedule == schedule


def test_names_that_repeat_are_told_apart():
    problem = Problem({}, (Op("add"), Op("add"), Op("add#1")), (Edge(1, 2, 1),))
    saved = read(write_graph(problem)).problem
    assert [op.name for op in saved.ops] == ["add", "add#1", "add#1#2"]
    assert saved.edges == problem.edges


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_dot_shows_names_as_text():
    names = ['a"]; extra [label="x', "ends in \\", "\\N \\G \\l", "<b>&amp;</b>", "{a|b} größe", "node"]
    problem = random_problem(1, ["merges", "waits"], ops=len(names))
    problem = replace(
        problem,
        ops=tuple(replace(op, name=name) for op, name in zip(problem.ops, names, strict=True)),
        values=tuple(replace(value, name=names[0] + "\0") for value in problem.values),
    )
    dot = write_dot(problem, Schedule(4, tuple(range(len(names)))))
    svg = subprocess.run(["dot", "-Tsvg"], input=dot.encode(), capture_output=True, check=True)
    nodes = ElementTree.fromstring(svg.stdout).findall(".//{*}g[@class='node']")
    shown = {node.find("{*}title").text: node.find("{*}text").text for node in nodes}
    assert [shown[f"op{index}"] for index in range(len(names))] == names
    assert len(shown) == len(names) + len(problem.waits)
    assert svg.stderr == b""
