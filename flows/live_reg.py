"""`solve --rewrite live-reg` and its `analyze`: which small vectors of LLVM IR cross blocks packed."""

from collections.abc import Mapping
from dataclasses import asdict, replace

from shadowfill.auditors.auditor import PassFailed, Setup, Source
from shadowfill.auditors.live_reg_rewrite import Subject, measured, proofs, read_subject, rewritten
from shadowfill.flows.options import Options
from shadowfill.flows.results import LoopResult, Result
from shadowfill.heuristics.live_reg import packed_by_llvm
from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import InputError
from shadowfill.ir.llvm_ir_webs import Webs
from shadowfill.solver.cpsat.live_reg import Choice, RewriteCost, best_packing, cost_of

_SEARCH_SHARE = 0.5  # the rest is for the proofs and for llc


def solve(path: str, text: str, options: Options, budget: Budget, output_suffix: str) -> Result:
    """A function is rewritten only if Z3 proves it and llc's code for it is better."""
    setup = Setup(budget=budget, mcpu=options.mcpu, llc=options.llc, opt=options.opt)
    subject = _read(path, text, options, setup)
    choices = _choices(subject, options, budget.part(_SEARCH_SHARE))
    loops = {name: _described(subject.webs[name], choice) for name, choice in choices.items()}
    changed = {
        name: choice.packed
        for name, choice in choices.items()
        if _improves(subject.webs[name], choice, options.limits.get("vgpr"))
    }
    try:
        kept, judged = _judged(subject, changed, loops, setup, is_forced="vgpr" in options.limits)
    except PassFailed as failed:
        kept, judged = {}, {name: _set_aside(loops[name], str(failed)) for name in changed}
    written = rewritten(subject, kept) if kept else text
    if output_suffix == ".s":
        written = _assembly(subject, written, path, setup)
    is_refused = any(loop.status == "infeasible" for loop in loops.values())
    results = tuple((loops | judged).values())
    return Result(path=path, target=subject.cpu, loops=results, text=None if is_refused else written)


def analyze(path: str, text: str, options: Options) -> Result:
    budget = Budget.of(options.time_limit, seed=options.seed)
    subject = _read(path, text, options, Setup(budget=budget, mcpu=options.mcpu, opt=options.opt))
    choices = _choices(subject, options, budget)
    loops = tuple(_described(subject.webs[name], choice) for name, choice in choices.items())
    return Result(path=path, target=subject.cpu, loops=loops)


def _read(path: str, text: str, options: Options, setup: Setup) -> Subject:
    for name in options.limits.keys() - {"vgpr"}:
        raise InputError(f"--limit: there is no pressure set `{name}`", hint="sets: vgpr")
    try:
        subject = read_subject(Source(path, text.removeprefix("\ufeff")), setup)
    except InputError as error:
        raise error.in_file(path) from None
    except PassFailed as failed:
        raise InputError(str(failed), path=path) from None
    if options.loop and options.loop not in subject.webs:
        hint = f"with --rewrite, --loop names a function: {', '.join(subject.webs)}"
        raise InputError(f"there is no function `{options.loop}`", path=path, hint=hint)
    return subject


def _choices(subject: Subject, options: Options, budget: Budget) -> dict[str, Choice]:
    names = [options.loop] if options.loop else list(subject.webs)
    limit = options.limits.get("vgpr")
    return {
        name: best_packing(subject.webs[name], budget.part(1 / (len(names) - index)), limit)
        for index, name in enumerate(names)
    }


def _improves(webs: Webs, choice: Choice, vgpr_limit: int | None) -> bool:
    by_llvm = cost_of(webs, packed_by_llvm(webs))
    is_over = vgpr_limit is not None and by_llvm.vgprs > vgpr_limit
    return choice.status in ("optimal", "feasible") and (is_over or choice.cost.total < by_llvm.total)


def _judged(
    subject: Subject,
    changed: Mapping[str, frozenset[str]],
    loops: Mapping[str, LoopResult],
    setup: Setup,
    *,
    is_forced: bool,
) -> tuple[dict[str, frozenset[str]], dict[str, LoopResult]]:
    """The choices that stand, and what is to be said of each. Under a limit, llc has no veto."""
    kept: dict[str, frozenset[str]] = {}
    judged: dict[str, LoopResult] = {}
    if not changed:
        return kept, judged
    draft = rewritten(subject, changed)
    before, after = (measured(subject, text, setup) for text in (subject.module.text, draft))
    for name, proof in proofs(subject, draft, changed, setup).items():
        was, now = before.get(name, RewriteCost(0, 0)), after.get(name, RewriteCost(0, 0))
        loop = replace(
            loops[name],
            notes=(*loops[name].notes, f"llc's code: {_in_words(was)} before, {_in_words(now)} after"),
            details={**loops[name].details, "baseline_llc": asdict(was), "llc": asdict(now)},
        )
        if proof.verdict != "ok":
            judged[name] = _set_aside(loop, f"the rewrite is not proved: {proof.message}")
        elif now.total >= was.total and not is_forced:
            judged[name] = _set_aside(loop, "llc's code for the model's best choice is no better")
        else:
            kept[name] = changed[name]
            judged[name] = replace(loop, details={**loop.details, "rewritten": True})
    return kept, judged


def _set_aside(loop: LoopResult, why: str) -> LoopResult:
    return replace(loop, status="feasible", reason=f"left as it was, for {why}")


def _assembly(subject: Subject, text: str, path: str, setup: Setup) -> str:
    try:
        in_full = replace(setup, budget=Budget.of(setup.hang_seconds))
        return in_full.run(["llc", *subject.flags, "-O3"], text).stdout
    except PassFailed as failed:
        raise InputError(str(failed), path=path) from None


def _described(webs: Webs, choice: Choice) -> LoopResult:
    function = webs.function
    loop = LoopResult(
        function=function.name,
        label=function.name,
        instructions=len(list(function.statements())),
        status=choice.status,
    )
    if not webs.crossing:
        return replace(loop, status="skipped", reason="no small vector crosses a block")
    if choice.status == "infeasible":
        return replace(loop, reason="even packed, its small vectors take more VGPRs than the limit")
    if choice.status == "unknown":
        return replace(loop, reason="time ran out before any choice was found")
    by_llvm, count = packed_by_llvm(webs), len(webs.crossing)
    baseline = cost_of(webs, by_llvm)
    proved = "proved least" if choice.status == "optimal" else f"at least {choice.bound} is needed"
    notes = (
        f"LLVM packs {len(by_llvm)} of {count} small vectors between blocks, at a cost of {baseline.total}",
        f"the best choice packs {len(choice.packed)}, at a cost of {choice.cost.total} ({proved})",
    )
    details = {
        "webs": len(webs.webs),
        "baseline_cost": baseline.total,
        "cost": choice.cost.total,
        "cost_bound": choice.bound,
        "packed": sorted(choice.packed),
        "rewritten": False,
    }
    return replace(loop, pressure={"vgpr": choice.cost.vgprs}, notes=notes, details=details)


def _in_words(cost: RewriteCost) -> str:
    return f"{cost.instructions} weighted instructions and {cost.vgprs} VGPRs"
