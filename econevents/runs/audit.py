"""Checking a run's books from its tables alone.

This is the second path to every figure, so it shares no code with the ledger.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from econevents.runs.integrity import report_of, unlike_its_seals, unlike_itself
from econevents.runs.matrix import matrix_of, places
from econevents.runs.reading import Run
from econevents.runs.tape import STAND_IN, Tape

Sides = dict[str, NDArray[np.int32]]
_CALL_COLUMNS = {"agent", "observed", "key", "prompt_tokens", "completion_tokens"}


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


@dataclass(frozen=True)
class Verdict:
    """True if every check passed."""

    checks: tuple[Check, ...]

    def __bool__(self) -> bool:
        return all(check.ok for check in self.checks)

    def __repr__(self) -> str:
        return "\n".join(f"{'ok  ' if c.ok else 'FAIL'} {c.name}: {c.detail}" for c in self.checks)

    def _repr_html_(self) -> str:
        cell = '<td style="text-align: left; white-space: pre-wrap">'
        rows = "".join(
            f"<tr>{cell}{'ok' if check.ok else '<b>FAIL</b>'}</td>"
            f"{cell}{escape(check.name)}</td>{cell}{escape(check.detail)}</td></tr>"
            for check in self.checks
        )
        failed = sum(not check.ok for check in self.checks)
        title = f"{failed} of {len(self.checks)} checks failed" if failed else "All checks passed"
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{title}</b></p>'
            f"<table><tbody>{rows}</tbody></table></div>"
        )


_NO_BOOKS = Check("books", True, "left out, as it only measured. --replay rebuilds and checks them")


def failures(name: str, problems: Callable[[], Iterable[str]]) -> list[Check]:
    """A file that cannot be read is one more failure, and the other checks go on."""
    try:
        return [Check(name, False, problem) for problem in problems()]
    except ValueError as error:
        return [Check(name, False, str(error))]


def audit(run: Run, *, with_report: bool = True) -> Verdict:
    run.require_closed()
    checks = [_NO_BOOKS] if run.info.left_out else books(run)
    whole = _check("completeness", unlike_itself(run), "no row is missing or repeated")
    return Verdict((*checks, whole, _checksums(run, with_report), *_calls(run)))


def books(run: Run) -> list[Check]:
    """The checks of its payments and goods, and of all that is summed from them."""
    money = run.table("transactions")
    goods = run.table("goods").rename(
        columns={"giver": "payer", "taker": "payee", "quantity": "amount"}
    )
    return [
        *_books("money", money, run.table("accounts").assign(good="money")),
        *_books("goods", goods, run.table("stocks")),
        _metrics(run, money),
        *_social_accounts(run, money),
    ]


def _check(name: str, problems: list[str], passed: str) -> Check:
    more = f"; and {len(problems) - 5} more" if len(problems) > 5 else ""
    return Check(name, not problems, "; ".join(problems[:5]) + more if problems else passed)


def _books(what: str, legs: pd.DataFrame, accounts: pd.DataFrame) -> Iterator[Check]:
    if what == "goods" and accounts.empty and legs.empty:
        return
    sides = {side: places(legs[side], accounts["account"]) for side in ("payer", "payee")}
    problems = _malformed(legs, accounts, sides)
    yield _check(
        f"{what}: entries", problems, f"{len(legs):,} legs, in order, between known accounts"
    )
    if accounts["account"].duplicated().any():
        return
    books = accounts.set_index("account")
    net, lowest = _moves(legs, sides, len(books))
    books["computed"] = books["opening"] + net
    problems = [
        f"{row.Index} closes at {row.closing!s}, but its opening and its legs give {row.computed!s}"
        for row in books[books["computed"] != books["closing"]].itertuples()
    ]
    yield _check(f"{what}: balances", problems, f"all {len(books):,} accounts reconcile")

    totals = books.groupby("good")[["opening", "closing"]].sum()
    problems = [
        f"{row.Index} opens at {row.opening!s} and closes at {row.closing!s}"
        for row in totals[totals["opening"] != totals["closing"]].itertuples()
    ]
    yield _check(f"{what}: conservation", problems, "nothing was made or lost")

    books["lowest"] = books["opening"] + lowest
    overdrawn = books[~books["outside"] & (books["lowest"] < -books["credit"])]
    problems = [f"{row.Index} fell to {row.lowest!s}" for row in overdrawn.itertuples()]
    yield _check(f"{what}: limits", problems, "no account ever passed its limit")


def _moves(legs: pd.DataFrame, sides: Sides, count: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each account's change over the whole run, and its lowest after any posting."""
    # With a posting's receipts before its payments, no balance dips below where the posting ends.
    order = np.argsort(np.tile(legs["posting"], 2), kind="stable")
    account = np.concatenate([sides["payee"], sides["payer"]])[order]
    change = pd.Series(np.concatenate([legs["amount"], -legs["amount"]])[order])
    by = pd.Series(pd.Categorical.from_codes(account, pd.RangeIndex(count)))
    running = change.groupby(by, observed=False).cumsum().to_numpy()[account >= 0]
    lowest = np.zeros(count, running.dtype)
    np.fmin.at(lowest, account[account >= 0], running)
    return change.groupby(by, observed=False).sum().to_numpy(), lowest


def _malformed(legs: pd.DataFrame, accounts: pd.DataFrame, sides: Sides) -> list[str]:
    names = accounts["account"]
    problems = [f"{name} is listed twice" for name in names[names.duplicated()]]
    for side, found in sides.items():
        problems += [f"{name} is no account" for name in legs[side][found < 0].unique()]
    problems += [
        f"{leg.payer!s} pays {leg.payee!s} {leg.amount!s} in posting {leg.posting!s}"
        for leg in legs[~(legs["amount"] > 0) | (legs["amount"] % 1 != 0)].itertuples()
    ]
    if not (legs["time"].is_monotonic_increasing and legs["posting"].is_monotonic_increasing):
        problems.append("the rows are out of order")
    return problems


def _metrics(run: Run, legs: pd.DataFrame) -> Check:
    """Each metric that is a sum of payments, at every time at which it was recorded."""
    readings, scale = run.table("metrics"), run.info.minor_units
    problems, count = [], 0
    for name, definition in run.info.metric_definitions.items():
        if not definition.kinds or name not in run.info.metrics:
            continue
        paid = legs[legs["kind"].isin([*definition.kinds, *definition.less])]
        signs = paid["kind"].isin(definition.kinds).astype(int) - paid["kind"].isin(definition.less)
        totals = np.concatenate([[0], (paid["amount"] * signs).cumsum()])
        if definition.per:
            totals = totals / run.info.params[definition.per]
        rows = readings[readings["metric"] == name]
        # A reading holds what was paid before its second, so the build's payments make 0s unclear.
        stated = [
            *zip(rows["time"], rows["value"], strict=True),
            (run.info.time, run.info.metrics[name]),
        ]
        stated = [(time, value) for time, value in stated if time > 0]
        before = np.searchsorted(paid["time"], [time for time, _ in stated])
        count += len(stated)
        problems += [
            f"{name} at second {time} is {value}, but the legs add up to {total / scale}"
            for (time, value), total in zip(stated, totals[before].tolist(), strict=True)
            if value != total / scale
        ][:1]
    return _check("money metrics", problems, f"{count:,} readings recomputed")


def _social_accounts(run: Run, legs: pd.DataFrame) -> Iterator[Check]:
    for role in run.roles.social_accounts:
        matrix = matrix_of(legs, run.table("accounts"), role)
        received, paid = matrix.sum(axis=1), matrix.sum(axis=0)
        problems = [
            f"{name} receives {received[name]} and pays {paid[name]}"
            for name in matrix.index[received != paid]
        ]
        yield _check("matrix", problems, f"all {len(matrix)} accounts balance to the unit")
        if names := [name for name in role.equal if name in run.info.metrics]:
            readings = run.table("metrics")
            rows = readings[readings["metric"].isin(names)].groupby("time")["value"].agg(set)
            stated = [*rows.items(), (run.info.time, {run.info.metrics[name] for name in names})]
            problems = [f"at second {t} they are {sorted(v)}" for t, v in stated if len(v) > 1]
            yield _check("identity", problems[:1], f"{', '.join(names)} agree at every reading")


def _calls(run: Run) -> Iterator[Check]:
    tape, stated = Tape(run.path), run.info.llm
    is_kept = "decisions" in {*run.table_names()} - {*run.info.left_out}
    used = run.table("decisions") if is_kept else pd.DataFrame()
    declared = run.info.roles.tables.get("decisions")
    # Or else it is a table of the user's own, by that name.
    if not set(used.columns) >= _CALL_COLUMNS or (declared and declared.role != "decisions"):
        used = pd.DataFrame()
    elif run.info.caveats:
        used = used[used["model"] != STAND_IN]
    if used.empty and not stated.calls and not tape.path.exists():
        return
    tokens, summed = tape.tokens(), tape.usage()
    problems = (
        [] if summed == stated else [f"run.json has {stated}, but the tape adds up to {summed}"]
    )
    problems += [
        f"the reply to {row.agent!s} at second {row.observed!s} is not on the tape as recorded"
        for row in used.itertuples()
        if tokens.get(str(row.key)) != (row.prompt_tokens, row.completion_tokens)
    ]
    yield _check(
        "LLM calls", problems, f"{summed.calls:,} calls add up; {len(used):,} replies are taped"
    )


def _checksums(run: Run, with_report: bool) -> Check:
    problems = unlike_its_seals(run) + (report_of(run) if with_report else [])
    passed = "every file, and every field of run.json, is as it was written"
    if not run.is_sealed:
        passed = "format 1 has them for its source alone, so only --replay covers every row"
    return _check("checksums", problems, passed)
