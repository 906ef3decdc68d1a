"""One agent at one moment: a person's money, mind and words, or a seller's menu and books."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from econevents.engine.errors import InputError
from econevents.engine.times import WEEK
from econevents.reports.words import heading
from econevents.runs.tape import Tape
from econevents.viewer.folders import Served
from econevents.viewer.overview import records

_SHOWN = 25
_MOST_COLUMNS = 5
# The columns to show of the roles that are plain lists. The others have a section, or the map.
_LISTS = {"memories": ["text", "importance"], "posts": ["text", "topic", "sentiment"]}
Sections = Iterator[tuple[str, pd.DataFrame]]


def search(run: Served, text: str) -> dict[str, Any]:
    agents = run.agents().reindex(columns=["name"]).reset_index(names="id")
    names = agents["name"].astype(object).where(agents["name"].notna(), agents["id"])
    agents["name"] = names.astype(str)
    labels = (agents["id"].astype(str) + " " + agents["name"]).str.lower()
    return {"agents": records(agents[labels.str.contains(text.lower(), regex=False)].head(20))}


def profile(run: Served, agent: str, time: int) -> dict[str, Any]:
    known = records(run.agents().reindex([agent]).drop(columns="time", errors="ignore"))[0]
    attributes = {name: value for name, value in known.items() if value is not None}
    sections = [
        *_trade(run, agent, time),
        *_money(run, agent, time),
        *_life(run, agent, time),
        *_own_rows(run, agent, time),
    ]
    decisions = run.latest(run.played, "decisions", time, _SHOWN, {"agent": [agent]})
    return {
        "id": agent,
        "kind": attributes.pop("kind", agent.partition("-")[0]),
        "name": str(attributes.pop("name", agent)),
        "attributes": attributes,
        "sections": [
            {"title": title, "columns": [*rows], "rows": [[*row.values()] for row in records(rows)]}
            for title, rows in sections
            if len(rows)
        ],
        "decisions": records(
            decisions.reindex(columns=["time", "action", "arguments", "problem", "key"])[::-1]
        ),
    }


def _link(account: str) -> dict[str, str]:
    return {"id": account.split(".")[0]}


def _holdings(
    run: Served, agent: str, time: int, tables: tuple[str, str], sides: tuple[str, str, str]
) -> tuple[pd.Series, pd.DataFrame]:
    """Each of the agent's balances, and its legs so far, with what each brought in."""
    (register, moves), (out, into, amount) = tables, sides
    opening = run.rows(register, among={"owner": [agent]}).reindex(columns=["account", "opening"])
    balances = opening.drop_duplicates("account").set_index("account")["opening"]
    # A run lists its open accounts only when it stops. Until then, go by their names.
    wanted = [*balances.index] or f"{agent}."
    legs = run.rows(moves, None, time + 1, among={out: wanted, into: wanted})
    legs = legs.reindex(columns=["time", out, into, amount, "kind"])
    own = [*balances.index] or [n for n in {*legs[out], *legs[into]} if n.startswith(f"{agent}.")]
    gained, lost = (
        legs.groupby(side)[amount].sum().reindex(balances.index) for side in (into, out)
    )
    receives, pays = legs[into].isin(own), legs[out].isin(own)
    legs = legs.assign(
        net=legs[amount] * (1 * receives - pays), other=legs[out].where(receives, legs[into])
    )
    return balances + gained.fillna(0) - lost.fillna(0), legs


def _money(run: Served, agent: str, time: int) -> Sections:
    sides, unit = ("payer", "payee", "amount"), run.info.minor_units
    balances, legs = _holdings(run, agent, time, ("accounts", "transactions"), sides)
    names = [str(account).partition(".")[2] for account in balances.index]
    yield "Money", pd.DataFrame({"account": names, "balance": balances.to_numpy() / unit})
    kinds = [kind for role in run.roles.wages for kind in role.paid]
    wages = legs[legs["kind"].isin(kinds) & (legs["net"] < 0)]
    pay = wages[wages["time"] > time - max(WEEK, run.info.pulse)].groupby("other")["net"].sum()
    yield (
        "Staff paid lately",
        pd.DataFrame({"worker": [*map(_link, pay.index)], "pay": -pay.to_numpy() / unit}),
    )
    books = legs.groupby("kind")["net"].sum().sort_values(ascending=False)
    yield "Books so far", (books[books != 0] / unit).rename("amount").reset_index()
    last = legs.tail(_SHOWN)[::-1]
    shown = {"amount": last["net"] / unit, "with": last["other"].map(_link)}
    yield "Transactions", last[["time", "kind"]].assign(**shown)


def _trade(run: Served, agent: str, time: int) -> Sections:
    if (prices := run.played("prices", None, time + 1, {"seller": [agent]})).empty:
        return
    prices = prices.assign(price=prices["price"] / run.info.minor_units)
    stocks, _ = _holdings(run, agent, time, ("stocks", "goods"), ("giver", "taker", "quantity"))
    menu = prices.drop_duplicates("item", keep="last")[["item", "price"]]
    held = run.rows("stocks", among={"owner": [agent]}).reindex(columns=["account", "good"])
    by_good = stocks.groupby(held.drop_duplicates("account").set_index("account")["good"]).sum()
    yield "Menu", menu.assign(stock=menu["item"].map(by_good))
    yield "Price changes", prices[prices["time"] > 0].tail(_SHOWN)[::-1][["time", "item", "price"]]


def _life(run: Served, agent: str, time: int) -> Sections:
    stress = run.played(
        "stress", max(0, time - max(WEEK, run.info.pulse)), time + 1, {"agent": [agent]}
    )
    if len(stress):
        yield (
            "Stress",
            stress.drop_duplicates("score", keep="last")[["score", "value", "reason"]].round(),
        )
    takes_part = {"speaker": [agent], "listeners": [agent]}
    if len(spoken := run.latest(run.played, "conversations", time, _SHOWN, takes_part)):
        chats = [*spoken["conversation"].unique()]
        lines = run.latest(run.played, "conversations", time, len(spoken), {"conversation": chats})[
            ::-1
        ]
        yield (
            "Conversations",
            lines[["time", "speaker", "text"]].assign(speaker=lines["speaker"].map(_link)),
        )


def _own_rows(run: Served, agent: str, time: int) -> Sections:
    """From each table, the last rows whose first agent is this one."""
    for name, table in run.roles.tables.items():
        if table.role not in (None, *_LISTS) or not (named := table.agent_columns()):
            continue
        rows = run.latest(run.rows, name, time, _SHOWN, {named[0]: [agent]})[::-1]
        for column in rows.columns.intersection(list(table.units)):
            if table.units[column] == "money":
                rows = rows.assign(**{column: rows[column] / run.info.minor_units})
            elif table.units[column] == "agent":
                rows = rows.assign(**{column: rows[column].map(_link, na_action="ignore")})
        others = [c for c in rows if c not in ("time", named[0])]
        shown = _LISTS.get(table.role or "", sorted(others, key=lambda c: c != "text"))
        rows = rows.rename(columns=table.names).reindex(columns=["time", *shown[:_MOST_COLUMNS]])
        yield heading(name), rows
    rows = run.latest(run.rows, "actions", time, _SHOWN, {"agent": [agent]})
    yield "Actions", rows.reindex(columns=["time", "action", "target", "reason"])[::-1]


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
        "reply": entry.reply,
    }
