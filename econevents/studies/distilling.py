"""Asking a model about situations from runs, and fitting a stand-in to its answers."""

import json
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from threadpoolctl import threadpool_limits

from econevents.causal.interventions import Changes
from econevents.causal.lineage import Recipe
from econevents.discovery import load
from econevents.engine.errors import CheckError, InputError
from econevents.engine.files import write_file
from econevents.engine.inputs import Input
from econevents.engine.times import When
from econevents.minds.llm.estimating import Estimate
from econevents.minds.llm.oracle import Call, key_of, seed_of
from econevents.minds.llm.settings import LLM
from econevents.minds.llm.situations import Situation
from econevents.minds.llm.stand_ins import FILE, Contents, Imitation, StandIn
from econevents.minds.llm.tools import InvalidReplyError, chosen
from econevents.runs.claiming import discard, one_writer, require_unused
from econevents.runs.tape import Tape
from econevents.simulation import Source
from econevents.starting import new_recipe
from econevents.studies.listening import Silent, ask_all, listen, priced
from econevents.studies.progress import without_notes

log = logging.getLogger("econevents")

USUAL_CALLS = 600
_PLAN, _ANSWERS = "distil.json", "answers.json"
_FEWEST_CALLS = 50

Asked = tuple[Situation, dict[str, int] | None]
"""The plan is None if the reply was invalid."""


def distil(
    scenario: Source,
    model: str,
    *,
    out: str | Path,
    until: When = "4w",
    do: Sequence[Changes] | str = (),
    seeds: int = 2,
    calls: int = USUAL_CALLS,
    refine: str | Path | None = None,
    llm: LLM | None = None,
    **params: Any,
) -> StandIn:
    """Fit a stand-in for a model's plans, from at most `calls` answers. Repeat it to resume.

    Situations come from runs with no change, and with each of `do` in turn. `refine` is the folder
    of an earlier stand-in, whose answers are kept. Give the result as the parameter `stand_in`.
    """
    job = Distilling.of(scenario, model, until, do, seeds, calls, refine, params)
    return job.conduct(Path(out), llm or LLM())


@dataclass
class Distilling:
    model: str
    recipes: list[Recipe]
    until: int
    calls: int
    asked: list[Asked] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        scenario: Source,
        model: str,
        until: When,
        do: Sequence[Changes] | str,
        seeds: int,
        calls: int,
        refine: str | Path | None,
        params: Mapping[str, Any],
    ) -> "Distilling":
        loaded = load(scenario)
        if "stand_in" not in loaded.parameters:
            raise InputError(
                f"No part of {loaded.name} asks for plans, so nothing can be distilled."
            )
        if seeds < 1 or calls < _FEWEST_CALLS:
            raise InputError(f"Give 1 or more seeds, and {_FEWEST_CALLS} or more calls.")
        if params.get("stand_in"):
            raise InputError("To go on from a stand-in, give its folder as --refine.")
        first = new_recipe(loaded, 0, {**params, "model": model, "plans": True}, ())
        arms = [
            first,
            *(first.fork(0, changes) for changes in ([do] if isinstance(do, str) else do)),
        ]
        end = first.moment(until)
        for arm in arms:
            arm.require_values(0, end)
            arm.warn_of_idle_interventions(end)
        recipes = [replace(arm, seed=seed) for seed in range(seeds) for arm in arms]
        return cls(model, recipes, end, calls, _earlier(Path(refine), model) if refine else [])

    def estimate(self, llm: LLM) -> Estimate:
        tape = Tape(Path())  # which is never opened
        return priced(map(self._call, self._chosen(self.calls, tape)), tape, llm)

    def conduct(self, out: Path, llm: LLM) -> StandIn:
        """In two rounds, since a stand-in leads agents into situations that rules do not."""
        from econevents.reports.stand_in import write_stand_in_report

        tape, half = Tape(out), self.calls // 2
        plan = json.dumps(self._plan(), indent=2).encode()
        is_new = not (out / _PLAN).is_file()
        if is_new:
            require_unused(out)
        elif (out / _PLAN).read_bytes() != plan:
            raise InputError(
                f"{out} holds another distillation. Repeat the first command to resume it, or "
                "choose another --out."
            )
        situations = self._chosen(half, tape)
        write_file(out / _PLAN, plan)
        try:
            with one_writer(out):
                self._ask(situations, tape, llm)
                self._ask(self._chosen(self.calls - len(situations), tape), tape, llm)
                write_file(out / _ANSWERS, json.dumps(self.asked).encode())
                stand_in = self._stand_in(is_final=True)
                write_file(out / FILE, stand_in.data)
                write_stand_in_report(out, stand_in, self.asked, tape.usage())
        except InputError:
            if is_new and not tape.usage().calls:  # a wrong key or model, which is soon mended
                discard(out)
            raise
        return stand_in

    def _plan(self) -> dict[str, Any]:
        first = self.recipes[0]
        return {
            "scenario": first.scenario.name,
            "params": first.scenario._plain(first.params),
            "inputs": {k: v.sha256 for k, v in first.params.items() if isinstance(v, Input)},
            "runs": [[r.seed, *(it.text for it in r._interventions())] for r in self.recipes],
            "until": self.until,
            "calls": self.calls,
            "earlier_answers": key_of(self.asked),
        }

    def _call(self, situation: Situation) -> Call:
        request = situation.request(self.model, seed_of(situation))
        return Call(key_of(request), "", 0, request)

    def _ask(self, situations: Sequence[Situation], tape: Tape, llm: LLM) -> None:
        entries = ask_all([*map(self._call, situations)], tape, llm)
        for situation, entry in zip(situations, entries, strict=True):
            try:
                tool, given = chosen(entry.reply, [situation.tool()])
                self.asked.append((situation, tool.checked(given, "", {})))
            except InvalidReplyError:
                self.asked.append((situation, None))
        if (failed := sum(not plan for _, plan in self.asked)) > llm.max_failed_share * len(
            self.asked
        ):
            raise CheckError(
                f"{failed} of {len(self.asked)} answers are invalid. See why with `econevents "
                "probe`, and try another model, or raise --max-failed-share."
            )

    def _stand_in(self, *, is_final: bool) -> StandIn:
        from econevents.analysis.imitating import FEWEST_ANSWERS, Answered, held_out, imitation

        kinds = defaultdict[str, list[Answered]](list)
        for situation, plan in self.asked:
            kinds[situation.kind()] += [(situation, plan)] if plan else []
        enough = {kind: own for kind, own in kinds.items() if len(own) >= FEWEST_ANSWERS}
        for kind in kinds.keys() - enough if is_final else ():
            problem = (
                f"The {kind.split()[0]} plan has {len(kinds[kind])} valid answers, and needs "
                f"{FEWEST_ANSWERS}. Give more --calls, --seeds or agents, in another --out."
            )
            if not enough:
                raise CheckError(problem)
            log.warning("%s It is left out.", problem)
        with threadpool_limits(1):
            contents = Contents(
                model=self.model,
                scenario=self.recipes[0].scenario.name,
                asked=len(self.asked),
                valid=sum(map(len, enough.values())),
                tests=[test for own in enough.values() if is_final for test in held_out(own)],
                kinds={
                    k: imitation(own) if is_final else imitation(own, 0)
                    for k, own in enough.items()
                },
            )
        return StandIn(FILE, contents.model_dump_json().encode())

    def _chosen(self, count: int, tape: Tape) -> list[Situation]:
        """New situations, from runs under the stand-in so far. Each kind gets an equal share."""
        stand_in, pools = self._stand_in(is_final=False), defaultdict[str, list[Situation]](list)
        known = {(situation.prompt, repr(situation.facts)) for situation, _ in self.asked}

        def hear(_: Call, __: object, situation: Situation | None) -> None:
            if situation and (key := (situation.prompt, repr(situation.facts))) not in known:
                known.add(key)
                pools[situation.kind()].append(situation)

        with without_notes():
            for recipe in self.recipes:
                world = replace(recipe, params={**recipe.params, "stand_in": stand_in}).build()
                recipe.check_last_fork(world)
                listen(world, self.until, Silent(tape, LLM()), hear)
        if not known:
            raise InputError("No agent made a plan. Raise --until, --llm-agents or llm_owners.")
        picked: list[Situation] = []
        for place, kind in enumerate(sorted(pools, key=lambda kind: len(pools[kind]))):
            share = (count - len(picked)) // (len(pools) - place)
            picked += _telling(pools[kind], share, stand_in._contents.kinds.get(kind))
        return picked


def _telling(pool: list[Situation], count: int, fitted: Imitation | None) -> list[Situation]:
    """Equal weight goes to the usual, the unusual, and what the stand-in has not seen.

    The unusual, such as the week of a grant, are those with most leverage on a regression.
    """
    from econevents.analysis.imitating import terms_of

    if count >= len(pool):
        return pool
    terms = terms_of(pool)
    inputs = np.array([terms.inputs(each) for each in pool])
    inputs = (inputs - inputs.mean(axis=0)) / (inputs.std(axis=0) + 1e-6)
    with threadpool_limits(1):
        inverse = np.linalg.inv(inputs.T @ inputs + np.eye(inputs.shape[1]))
        parts = [np.ones(len(pool)), ((inputs @ inverse) * inputs).sum(axis=1).round(9)]
    if fitted:
        strange = [fitted.terms.unfamiliar(each, fitted.terms.inputs(each)) for each in pool]
        parts.append(np.array([*map(bool, strange)], float))
    weights = np.sum([part / part.sum() for part in parts if part.any()], axis=0)
    rows = np.random.default_rng(0).choice(len(pool), count, False, weights / weights.sum())
    return [pool[row] for row in rows]


def _earlier(folder: Path, model: str) -> list[Asked]:
    if (other := StandIn.load(folder, {})._contents.model) != model:
        raise InputError(f"{folder} stands in for {other}, so {model} cannot refine it.")
    try:
        return TypeAdapter(list[Asked]).validate_json((folder / _ANSWERS).read_bytes())
    except (OSError, ValueError):
        raise InputError(
            f"Cannot read {folder / _ANSWERS}. Give the folder that distil wrote."
        ) from None
