"""What `solve` writes keeps the orders and the waits that other waves rely on."""

import threading
from itertools import count, pairwise
from pathlib import Path

import pytest
from issue_order import TRIPS, issued, runs

import shadowfill

CASES = Path(__file__).parents[1] / "data" / "memory"
_REPORTS = 4  # of progress, after which the search is stopped


@pytest.fixture(params=["optimal", "ims"])
def solved(request, tmp_path):
    """The checker must have had nothing to refuse, so that it is the scheduler that is tested."""

    def solve(given, **options):
        if isinstance(given, str):
            (tmp_path / "k.s").write_text(given)
            given, options = tmp_path / "k.s", {"mcpu": "gfx942", **options}
        stop, reports = threading.Event(), count(1)
        result = shadowfill.solve(
            given,
            scheduler=request.param,
            objective="wave",
            workers=1,
            time_limit=3,
            stop=stop,
            listener=lambda _: next(reports) < _REPORTS or stop.set(),
            **options,
        )
        assert not any("did not pass" in (loop.reason or "") for loop in result.loops)
        return result

    return solve


def test_a_scalar_load_completes_before_a_store_that_may_hit_it(solved):
    text = (CASES / "scalar_load_then_store" / "k.s").read_text()
    waited = text.replace(
        "\tglobal_store_dword v1, v1", "\ts_waitcnt lgkmcnt(0)\n\tglobal_store_dword v1, v1"
    )
    for given, moment in ((text, "at"), (waited, "done")):
        trace = issued(solved(given, assume_no_alias=given is waited).text, "take", 1)
        assert getattr(runs(trace, "s_load")[-1], moment) < runs(trace, "global_store")[0].at


def test_data_is_stored_before_its_flag(solved):
    text = solved(CASES / "release_flag" / "k.s", loop=".LBB0_11").text
    for trips in TRIPS:
        trace = issued(text, ".LBB0_8", trips)
        pairs = list(zip(runs(trace, "global_store"), runs(trace, "ds_write"), strict=True))
        assert len(pairs) == trips
        assert all(data.at < flag.at for data, flag in pairs)


def test_a_load_stays_behind_the_barrier_at_which_another_wave_has_stored(solved):
    text = solved(CASES / "load_over_barrier" / "k.s", loop=".LBB0_3").text
    for trips in TRIPS:
        trace = issued(text.replace(".LBB0_5:", "s_endpgm\n.LBB0_5:"), "roles", trips)
        assert [one.text[:6] for one in runs(trace, "s_barrier|global_load")] == ["s_barr", "global"] * trips


def test_coherent_streaming_loads_keep_their_order_and_the_wait_between_them(solved):
    text = solved(CASES / "coherent_streaming" / "k.s").text
    for trips in TRIPS:
        loads = runs(issued(text, "gather", trips), "global_load")
        assert ["s[0:1]" in load.text for load in loads] == [True, False] * trips
        assert all(first.done < second.at for first, second in pairwise(loads))


def test_a_write_back_completes_before_the_release(solved):
    lines = ["start:", "global_store_dword v[2:3], v1, off", "s_waitcnt vmcnt(0)", "buffer_wbl2 sc1"]
    lines += ["s_waitcnt vmcnt(0)", *["s_nop 7"] * 4, "global_atomic_add v[4:5], v6, off", "s_endpgm", ""]
    result = solved("\n".join(lines))
    store, write_back, release = runs(issued(result.text, "start", 1), "global_|buffer_")
    assert store.done < write_back.at < write_back.done < release.at


def test_an_outer_loops_prefetch_stays_in_flight(solved):
    result = solved(CASES / "prefetch_drained" / "k.s")
    trace = issued(result.text, "refine", 8)
    first, prefetch = runs(trace, "global_load")
    work = runs(trace, "v_exp")
    assert first.done < work[0].at
    assert work[-1].at < prefetch.done < runs(trace, "v_mov_b32_e32 v4, v5")[0].at


def test_a_count_beside_a_scalar_load_still_completes_the_store_before_a_barrier(solved):
    lines = ["start:", "ds_write_b32 v0, v1", "s_load_dword s2, s[0:1], 0", "ds_read_b128 v[4:7], v0"]
    lines += ["s_waitcnt lgkmcnt(1)", "s_barrier", *["s_nop 7"] * 8, "s_endpgm", ""]
    text = solved("\n".join(lines)).text
    assert "lgkmcnt" in text[text.index("ds_write") : text.index("s_barrier")]
