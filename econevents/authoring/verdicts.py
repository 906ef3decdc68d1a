"""The verdict on a study, by a fixed rule, from `effects.csv`. No model has a say in it."""

import csv
import io
import math
from collections.abc import Mapping

from econevents.authoring.plans import Plan
from econevents.authoring.records import Direction, Finding, Result, Verdict
from econevents.engine.times import seconds

LEVEL = 0.05
_HEADLINES = {
    "effect": "EFFECT: {found} of {count} planned comparisons differ from the control",
    "null": "NULL RESULT: no planned comparison was shown to differ from the control",
    "unmeasured": "NO RESULT: too few runs gave the planned outcomes a value to compare",
}


def verdict_on(effects: bytes, plan: Plan) -> Verdict:
    rows = {
        (row["contrast"], row["metric"]): row
        for row in csv.DictReader(io.StringIO(effects.decode(errors="replace")))
        if row["group"] == "all" and _number(row["time"]) == seconds(plan.until)
    }
    control, expected = plan.arms[0].name, {(e.arm, e.outcome): e.direction for e in plan.expected}
    findings = [
        _finding(arm, name, rows.get((f"{arm} vs {control}", name), {}), expected.get((arm, name)))
        for arm in (each.name for each in plan.arms[1:])
        for name in (each.name for each in plan.outcomes)
    ]
    results = [finding.result for finding in findings]
    found = results.count("higher") + results.count("lower")
    result: Result = "effect" if found else "null" if "null" in results else "unmeasured"
    headline = _HEADLINES[result].format(found=found, count=len(findings))
    lines = [f"{headline} (Holm-adjusted p < {LEVEL}).", *(_line(f, plan) for f in findings)]
    return Verdict(result=result, text="\n".join(lines), findings=findings)


def _number(text: str | None) -> float | None:
    try:
        value = float(text or "")
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def _finding(arm: str, outcome: str, row: Mapping[str, str], expected: str | None) -> Finding:
    values = {key: _number(row.get(key)) for key in ("estimate", "low", "high", "p_adjusted")}
    estimate, p = values["estimate"], values["p_adjusted"]
    if estimate is None or p is None:
        result: Direction = "unmeasured"
    else:
        result = "null" if p >= LEVEL else "higher" if estimate > 0 else "lower"
    n = int(_number(row.get("n")) or 0)
    return Finding(arm=arm, outcome=outcome, result=result, expected=expected, n=n, **values)


def _line(finding: Finding, plan: Plan) -> str:
    text = f"- {finding.outcome}, {finding.arm} vs {plan.arms[0].name}: {finding.result}"
    if finding.result == "unmeasured":
        return f"{text}."
    interval = "the same in every seed, so no interval"
    if finding.low is not None:
        interval = f"95% interval {finding.low:.4g} to {finding.high:.4g}"
    text += (
        f", {finding.estimate:+.4g} ({interval}, "
        f"adjusted p {finding.p_adjusted:.2g}, {finding.n} of {plan.seeds} seeds)."
    )
    if finding.estimate == 0 and not (finding.low or finding.high):
        text += " The arms agree in every seed, so check that the module uses what they change."
    if finding.expected:
        agrees = "bears out" if finding.expected == finding.result else "does not bear out"
        text += f" The plan expected it to be {finding.expected}, which this {agrees}."
    return text
