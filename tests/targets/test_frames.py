"""The waits of a prologue and its epilogues, for a schedule of two stages that is made by hand."""

import pytest
from issue_order import TRIPS, issued, runs

from shadowfill.flows.amdgpu.frame_cost import WholeLoop
from shadowfill.flows.amdgpu.regions import read_source, regions_of
from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.options import Options
from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Schedule
from shadowfill.oracle.checker import Rules, check
from shadowfill.oracle.splits import legal_orders
from shadowfill.targets.amdgpu.emission.layout import lay_out
from shadowfill.targets.amdgpu.emission.steps import Plan
from shadowfill.targets.amdgpu.emission.text import write
from shadowfill.targets.amdgpu.lowering.freedom import Freedom
from shadowfill.targets.amdgpu.lowering.problem import lower

II = 20
OPTIONS = Options(mcpu="gfx942")
# The load and the exit test are in stage 0. All else is in stage 1, and all but `late` before the next load.
LOOP = """start:
{before}
.Lloop:
{load}
v_add_u32 v0, 16, v0
s_add_i32 s4, s4, 1
s_cmp_lt_i32 s4, {trips}
s_waitcnt {counter}(0)
{inside}
v_add_f32 v1, v1, v4
{late}
s_cbranch_scc1 .Lloop
{after}
global_store_dword v0, v1, s[2:3]
s_endpgm
"""
PARTS = {"load": "global_load_dwordx4 v[4:7], v0, s[0:1]", "counter": "vmcnt", "trips": "s5"}
PARTS |= dict.fromkeys(("before", "inside", "late", "after"), "")
PREFETCH = "global_load_dwordx4 v[12:15], v8, s[6:7]"
FROM_LDS = {"load": "ds_read_b128 v[4:7], v0", "counter": "lgkmcnt"}


def pipelined(**parts):
    """The loop before, the loop after and its layout, once the checker has passed it."""
    program, machine = read_source("k.s", LOOP.format_map(PARTS | parts), OPTIONS)
    (region,) = regions_of(machine, program, None)
    lowered = lower(region.site, Freedom(max_stages=2), legal_orders)
    late = [II + 15] * ("late" in parts)
    early = range(II + 1, II + len(lowered.nodes) - 4 - len(late))
    times = (10, 11, 12, 13, *early, *late, II - 1)
    waits = (II if wait.source == 0 else 2 * II for wait in lowered.problem.waits)
    layout = lay_out(Plan(lowered, Schedule(II, times, wait_times=tuple(waits))))
    new = region.in_text(write(program, region.site, layout))
    assert check(program, new.program, machine, Rules(), Budget.of(60)).verdict == "ok"
    return region, new, layout


def traces(**parts):
    text = pipelined(**parts)[1].program.text
    return [issued(text, "start", trips) for trips in TRIPS]


def test_a_load_that_the_loop_does_not_touch_stays_in_flight():
    for trace in traces(**FROM_LDS, before=PREFETCH, after="s_waitcnt vmcnt(0)\nv_mov_b32 v1, v12"):
        assert runs(trace, "global_load")[0].done + 1 == runs(trace, "v_mov")[0].at


def test_an_earlier_load_that_the_loop_reads_is_awaited_outside_the_kernel():
    parts = {"before": "ds_read_b32 v9, v8", "inside": "s_waitcnt lgkmcnt(0)\nv_max_f32 v1, v1, v9"}
    assert "lgkmcnt" not in str([one.instruction for one in pipelined(**parts)[1].site.code])
    for trace in traces(**parts):
        assert runs(trace, "ds_read")[0].done < runs(trace, "v_max")[0].at


def test_an_earlier_load_that_only_the_loop_waited_for_completes_before_its_use():
    for trace in traces(before="ds_read_b32 v9, v8", inside="s_waitcnt lgkmcnt(0)", after="v_mov_b32 v1, v9"):
        assert runs(trace, "ds_read")[0].done < runs(trace, "v_mov")[0].at


def test_an_earlier_store_completes_before_the_first_barrier():
    for trace in traces(before="ds_write_b32 v8, v9", inside="s_waitcnt lgkmcnt(0)\ns_barrier"):
        assert runs(trace, "ds_write")[0].done < runs(trace, "s_barrier")[0].at


def test_the_bridge_waits_where_the_kernels_count_needs_an_op_that_the_prologue_lacks():
    parts = {"late": PREFETCH, "after": "s_waitcnt vmcnt(0)\nv_mov_b32 v1, v12"}
    assert "vmcnt(1)" in str([one.instruction for one in pipelined(**parts)[1].site.code])
    for trace in traces(**parts):
        pairs = zip(runs(trace, r"global_load.*v\[4:7"), runs(trace, "v_add_f32"), strict=True)
        assert all(load.done < use.at for load, use in pairs)


def test_the_bridge_is_empty_where_the_kernels_counts_do():
    assert not any(step.effects for step in pipelined()[2].bridge)


def test_an_epilogue_leaves_stores_in_flight_as_the_input_does():
    for trace in traces(inside="ds_write_b128 v8, v[4:7]", after="s_waitcnt lgkmcnt(0)\ns_barrier"):
        assert {store.done + 1 for store in runs(trace, "ds_write")} == {runs(trace, "s_barrier")[0].at}


@pytest.mark.parametrize(
    ("trips", "is_nested", "cause"),
    [
        ("s5", False, None),
        ("s5", True, "a trip count of 1 in its outer loop"),
        ("1", False, "its trip count of 1"),
        ("50", True, None),
    ],
)
def test_a_frame_must_pay_for_itself_where_the_loop_may_be_short(trips, is_nested, cause):
    """The loop gains in the long run, but its first epilogue is made dear."""
    region, new, layout = pipelined(
        trips=trips,
        before=".Louter:\ns_mov_b32 s4, 0",
        after="s_cmp_eq_u32 s6, 0\ns_cbranch_scc1 .Louter" * is_nested,
    )
    layout.epilogues[0][-1].nops += 8
    found = WholeLoop(Scores(region, OPTIONS)).why_slower(Scores(new, OPTIONS), layout)
    assert found == (cause and f"it is slower than the input at {cause}")
