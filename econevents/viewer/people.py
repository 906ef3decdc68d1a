"""One agent at one moment: a person's money, mind and words, or a seller's menu and books."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import pandas as pd

from econevents.engine.errors import InputError
from econevents.engine.times import WEEK
from econevents.reports.words import heading, unit_text
from econevents.runs.tape import Tape
from econevents.viewer.attributes import censuses, in_force, noted
from econevents.viewer.finding import matches
from econevents.viewer.folders import Served
from econevents.viewer.holdings import GOODS, MONEY, holdings
from econevents.viewer.overview import records

_SHOWN, _MOST_FOUND = 25, 20
_MOST_COLUMNS = 5
# The columns to show of the roles that are plain lists. The others have a section, or the map.
_LISTS = {
    "memories": ["text", "importance"],
    "posts": ["text", "topic", "sentiment"],
    "notes": ["note"],
}
_DECISION = ["time", "action", "arguments", "refusal", "problem", "key"]


class Section(NamedTuple):
    title: str
    rows: pd.DataFrame
    units: Mapping[str, str] = {}
    """Of the columns. Money is in the main unit."""


Sections = Iterator[Section]


def search(run: Served, text: str) -> dict[str, Any]:
    return {"agents": records(matches(run, text, _MOST_FOUND))}


def profile(run: Served, agent: str, time: int) -> dict[str, Any]:
    """`attributes` are the best known. `now` and `counted` say which time each one is for."""
    counted = {
        when: {name: value for name, value in records(rows)[0].items() if value is not None}
        for when, rows in censuses(run, {"agent": [agent]}).items()
    }
    now = noted(run, agent, time)
    attributes = (counted[in_force([*counted], time)] if counted else {}) | now
    sections = [
        *_trade(run, agent, time),
        *_money(run, agent, time),
        *_life(run, agent, time),
        *_own_rows(run, agent, time),
    ]
    decisions = run.latest(run.played, "decisions", time, _SHOWN, {"agent": [agent]})
    units = run.roles.outcomes | {role.attribute: "money" for role in run.info.roles.wealth}
    return {
        "id": agent,
        "kind": attributes.pop("kind", agent.partition("-")[0]),
        "name": str(attributes.pop("name", agent)),
        "attributes": attributes,
        "now": now,
        "counted": [
            {"time": when, "attributes": known}
            for when, known in counted.items()
            if when == time or time not in counted
        ],
        "units": _unit_texts(run, units),
        "sections": [
            {
                "title": title,
                "columns": [*rows],
                "units": _unit_texts(run, units),
                "rows": [[*row.values()] for row in records(rows)],
            }
            for title, rows, units in sections
            if len(rows)
        ],
        "decisions": records(decisions.reindex(columns=_DECISION)[::-1]),
    }


def _unit_texts(run: Served, units: Mapping[str, str]) -> dict[str, str]:
    """A currency, `share`, or a unit such as `km`. Money that is no country's needs no word."""
    plain = {"agent": "", "share": "share"} | ({"money": ""} if run.info.currency == "XXX" else {})
    return {name: plain.get(unit, unit_text(unit, run.info)) for name, unit in units.items()}


def _link(account: str) -> dict[str, str]:
    return {"id": account.split(".")[0]}


def _own_name(account: str) -> str:
    return account.partition(".")[2] or account


def _money(run: Served, agent: str, time: int) -> Sections:
    unit, money = run.info.minor_units, dict.fromkeys(("balance", "pay", "amount"), "money")
    accounts, legs = holdings(run, agent, time, MONEY)
    balances = (accounts["balance"] / unit).rename(index=_own_name).rename_axis("account")
    yield Section("Money", balances.reset_index(name="balance"), money)
    kinds = [kind for role in run.roles.wages for kind in role.paid]
    wages = legs[legs["kind"].isin(kinds) & (legs["net"] < 0)]
    pay = wages[wages["time"] > time - max(WEEK, run.info.pulse)].groupby("other")["net"].sum()
    staff = pd.DataFrame({"worker": [*map(_link, pay.index)], "pay": -pay.to_numpy() / unit})
    yield Section("Staff paid lately", staff, money)
    books = legs.groupby("kind")["net"].sum().sort_values(ascending=False)
    yield Section("Books so far", (books[books != 0] / unit).rename("amount").reset_index(), money)
    last = legs.tail(_SHOWN)[::-1]
    # Between two of its own accounts a leg brings nothing in, but it still has an amount.
    amounts = last["net"].mask(last["is_internal"], last["amount"]) / unit
    others = [
        f"own {_own_name(payer)} to {_own_name(payee)}" if is_internal else _link(other)
        for payer, payee, other, is_internal in last[
            ["payer", "payee", "other", "is_internal"]
        ].to_numpy()
    ]
    shown = last[["time", "kind"]].assign(amount=amounts)
    shown["with"] = pd.Series(others, last.index, dtype=object)
    yield Section("Transactions", shown, money)


def _trade(run: Served, agent: str, time: int) -> Sections:
    if (prices := run.played("prices", None, time + 1, {"seller": [agent]})).empty:
        return
    prices, money = prices.assign(price=prices["price"] / run.info.minor_units), {"price": "money"}
    stocks, _ = holdings(run, agent, time, GOODS)
    menu = prices.drop_duplicates("item", keep="last")[["item", "price"]]
    by_good = stocks.groupby("good")["balance"].sum(min_count=1)
    yield Section("Menu", menu.assign(stock=menu["item"].map(by_good)), money)
    changes = prices[prices["time"] > 0].tail(_SHOWN)[::-1]
    yield Section("Price changes", changes[["time", "item", "price"]], money)


def _life(run: Served, agent: str, time: int) -> Sections:
    stress = run.played(
        "stress", max(0, time - max(WEEK, run.info.pulse)), time + 1, {"agent": [agent]}
    )
    if len(stress):
        yield Section(
            "Stress",
            stress.drop_duplicates("score", keep="last")[["score", "value", "reason"]].round(),
        )
    takes_part = {"speaker": [agent], "listeners": [agent]}
    if len(spoken := run.latest(run.played, "conversations", time, _SHOWN, takes_part)):
        chats = [*spoken["conversation"].unique()]
        lines = run.latest(run.played, "conversations", time, len(spoken), {"conversation": chats})[
            ::-1
        ]
        yield Section(
            "Conversations",
            lines[["time", "speaker", "text"]].assign(speaker=lines["speaker"].map(_link)),
        )


def _own_rows(run: Served, agent: str, time: int) -> Sections:
    """From each table, the last rows whose first agent is this one."""
    for name, table in run.roles.tables.items():
        if table.role not in (None, "payouts", *_LISTS) or not (named := table.agent_columns()):
            continue
        rows = run.latest(run.rows, name, time, _SHOWN, {named[0]: [agent]})[::-1]
        for column in rows.columns.intersection(list(table.units)):
            if table.units[column] == "money":
                rows = rows.assign(**{column: rows[column] / run.info.minor_units})
            elif table.units[column] == "agent":
                rows = rows.assign(**{column: rows[column].map(_link, na_action="ignore")})
        others = [c for c in rows if c not in ("time", named[0])]
        shown = _LISTS.get(table.role or "", sorted(others, key=lambda c: c != "text"))
        rows = rows.rename(columns=table.names if table.role in _LISTS else {})
        rows = rows.reindex(columns=["time", *shown[:_MOST_COLUMNS]])
        yield Section(heading(name), rows, table.units)
    rows = run.latest(run.rows, "actions", time, _SHOWN, {"agent": [agent]})
    rows = rows.reindex(columns=["time", "action", "target", "reason"])[::-1]
    yield Section("Actions", rows.rename(columns={"reason": "refused"}))


def call(run: Served, key: str) -> dict[str, Any]:
    """A prompt and its reply, exactly as the tape has them."""
    run.root.inside(run.path, "tape.sqlite")
    if (entry := Tape(run.path).get(key)) is None or entry.kind != "chat":
        raise InputError("The tape has no such call.")
    request = json.loads(entry.request)
    return {
        "model": entry.model,
        "messages": request["messages"],
        "tools": [tool["function"]["name"] for tool in request.get("tools", ())],
        "request": request,
        "reply": entry.reply,
    }
