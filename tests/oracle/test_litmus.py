"""`solve` and `verify` on llc's code for the classic litmus tests, judged by `litmus_judge`."""

import random
from functools import cache

import pytest
from litmus_judge import broken, needed, outlines, swaps, weaker_waits
from litmus_programs import CHIPS, compiled, litmus_tests
from verdicts import outcome

import shadowfill

SOLVED_A_CHIP = 8


@cache
def distinct(chip):
    """Of the tests that need some order, one for each way in which llc compiles a role."""
    tests = [test for test in litmus_tests(seed=CHIPS.index(chip)) if test.synchronises or test.may_overlap]
    pairs = list(zip(tests, compiled(tests, chip), strict=True))
    random.Random(chip).shuffle(pairs)
    seen, found = set(), []
    for test, text in pairs:
        ways = {(test.synchronises, outline) for outline in outlines(test, text)}
        if not ways <= seen:
            seen |= ways
            needs = needed(test, text)
            assert any(needs.values()) or not test.synchronises
            found += [(test, text, needs)] * any(needs.values())
    return found


def kind_of(relation):
    """Without the cells and trips."""
    *ends, how = relation
    return *((tag if isinstance(tag, str) else tag[0], family) for tag, _, family in ends), how


@pytest.mark.parametrize("chip", CHIPS)
def test_verify_refuses_each_rewrite_that_breaks_a_pattern(chip):
    """A promise that nothing aliases excuses no synchronisation, so it is given wherever there is some."""
    tried, passed = set(), []
    for test, text, needs in distinct(chip):
        outline = [*outlines(test, text)]
        for kind, rewrites in (("memory", swaps(text)), ("waitcnt", weaker_waits(text))):
            for rewrite in (one for one in rewrites if [*outlines(test, one)] != outline):
                faults = {(test.synchronises, kind, *kind_of(one)) for one in broken(needs, rewrite)}
                if not faults <= tried:
                    tried |= faults
                    verdict, *kinds = outcome(text, rewrite, assume_no_alias=test.synchronises).split()
                    passed += [(test, rewrite)] * (verdict != "wrong" or kind not in kinds)
    assert passed == []
    assert len(tried) > 100


@pytest.mark.parametrize("chip", CHIPS)
def test_solve_keeps_what_a_pattern_needs(chip, tmp_path):
    source, rewritten = tmp_path / "litmus.s", 0
    for test, text, needs in distinct(chip)[:SOLVED_A_CHIP]:
        source.write_text(text)
        scheduler = "ims" if test.in_loop else "list"
        result = shadowfill.solve(
            source,
            scheduler=scheduler,
            max_stages=3,
            assume_no_alias=test.synchronises,
            workers=1,
            time_limit=2,
        )
        assert broken(needs, result.text) == set(), test
        rewritten += result.text != text
    assert rewritten
