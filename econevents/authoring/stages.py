"""A draft's stages, as they are shown to the user."""

from textwrap import indent

from econevents.authoring.plans import Design, Plan
from econevents.authoring.records import Draft, Revision


def design_text(design: Design) -> str:
    plan, lines = design.plan, [design.economy, "", "The plan, which approval freezes:"]
    for arm in plan.arms:
        changes = [f"{name}={value!r} from the start" for name, value in arm.params.items()]
        lines.append(f"  arm {arm.name}: {', '.join([*changes, *arm.do]) or 'no change'}")
    lines += [f"  outcome {each.name}: {each.meaning}" for each in plan.outcomes]
    lines.append(f"  interventions at {plan.at}, outcomes at {plan.until}, {plan.seeds} seeds")
    lines += [f"  expected: {e.outcome} is {e.direction} in {e.arm}" for e in plan.expected]
    return "\n".join(lines)


def module_text(revision: Revision) -> str:
    code = revision.code if revision.number == 1 else revision.diff
    return (
        f"The model's reason: {revision.reason}\n\n{code.expandtabs(4)}\nApproval runs this code."
    )


def trial_text(revision: Revision) -> str:
    lines = [
        f"  {'ok  ' if check.ok else 'FAIL'} {check.name}\n{indent(check.detail, ' ' * 7)}".rstrip()
        for check in revision.checks
    ]
    return "\n".join([f"Round {revision.number}:", *lines])


def study_text(plan: Plan) -> str:
    return (
        f"The module has passed. The study runs {len(plan.arms)} arms on {plan.seeds} fresh seeds, "
        "and after that the module cannot be revised."
    )


def result_text(verdict: str, model: str, explanation: str) -> str:
    quoted = indent(explanation or "(It gave none.)", "> ", lambda _: True)
    return f"{verdict}\n\nThe explanation by {model}, which nothing has checked:\n{quoted}"


def history_text(draft: Draft) -> str:
    lines = [f"Design {n}: {p.problem}" for n, p in enumerate(draft.proposals, 1) if p.problem]
    for revision in draft.revisions:
        failed = "; ".join(check.name for check in revision.checks if not check.ok)
        state = "passed" if revision.passed else f"failed ({failed})" if failed else "not tried"
        reason = " ".join(revision.reason.split())[:100]
        lines.append(f"Round {revision.number}: {state}. Its reason: {reason}")
    return "\n".join(lines)
