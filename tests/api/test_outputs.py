import pytest

from shadowfill.flows.choice import flow_name
from shadowfill.flows.options import Options
from shadowfill.flows.outputs import write_outputs
from shadowfill.flows.results import LoopResult, Result
from shadowfill.ir.errors import InputError
from shadowfill.ir.problem import Op, Problem


def result_for(path):
    problem = Problem({}, (Op("add"),), ())
    loop = LoopResult(function="f", label="l", instructions=1, status="feasible", problem=problem)
    return Result(path=str(path), target=None, loops=(loop, loop), text="best", candidates=("second",))


def test_candidates_and_the_graphs_of_several_loops_are_numbered(tmp_path):
    write_outputs(result_for(tmp_path / "in.s"), [], tmp_path / "k.s", tmp_path / "g.dot")
    written = {path.name: path.read_text()[:7] for path in tmp_path.iterdir()}
    assert written == {"k.s": "best", "k.2.s": "second", "g.dot": "digraph", "g.2.dot": "digraph"}


def test_a_numbered_file_does_not_replace_the_input(tmp_path):
    (source := tmp_path / "k.2.s").write_text("input")
    with pytest.raises(InputError, match="overwrite the input"):
        write_outputs(result_for(source), [source], tmp_path / "k.s", None)
    assert source.read_text() == "input"


@pytest.mark.parametrize(
    ("suffix", "text", "options", "flow"),
    [
        (".json", "{}", {}, "graph"),
        (".s", "\tv_add_f32 v0, v1, v2", {}, "amdgpu"),
        (".s", "S_ENDPGM", {}, "amdgpu"),
        (".txt", "  s_load_dword s0, s[4:5], 0x0 // 000000001600: C0020002", {}, "amdgpu"),
        (".s", "\tadd x0, x1, x2", {}, "cpu"),
        (".s", "\tnop", {"mcpu": "cortex-a57"}, "cpu"),
        (".s", "\tv_add_f32 v0, v1, v2", {"mcpu": "mi300"}, "amdgpu"),
        (".ll", 'target triple = "aarch64-linux-gnu"', {}, "cpu"),
        (".ll", 'target triple = "amdgcn-amd-amdhsa"', {"rewrite": "live-reg"}, "live_reg"),
        (".mir", "%2:_(s32) = contract G_FMUL %0, %1", {"mcpu": "gfx942"}, "generic_mir"),
    ],
)
def test_the_flow_follows_suffix_and_content(suffix, text, options, flow):
    assert flow_name(suffix, text, Options(**options)) == flow


def test_amdgpu_ir_is_refused_with_the_command_that_compiles_it():
    with pytest.raises(InputError, match="llc -O3"):
        flow_name(".ll", 'target triple = "amdgcn-amd-amdhsa"', Options())
