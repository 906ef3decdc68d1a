"""The options of every command that can call a language model."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from functools import wraps
from typing import Annotated, Any

from econevents.cli.options import flag, option
from econevents.cli.output import Answer, columns
from econevents.engine.errors import InputError
from econevents.minds.llm.estimating import Estimate
from econevents.minds.llm.settings import LLM
from econevents.runs.reading import Access

ApiBase = Annotated[str | None, option("URL", "Your own server. It is not stored.")]
BudgetUsd = Annotated[float | None, option("X", "The most that this command spends.")]
MaxCalls = Annotated[int | None, option("N", "The most requests that it sends.")]
Price = Annotated[str | None, option("IN,OUT", "Dollars per million tokens.")]
Timeout = Annotated[float, option("SECONDS", "For one request.")]
DryRun = Annotated[bool, flag("--dry-run", "Only estimate the cost.")]


@dataclass(frozen=True)
class LlmOptions:
    model: Annotated[
        list[str] | None, option("M", "A LiteLLM model, which turns LLM agents on.")
    ] = None
    api_base: ApiBase = None
    llm_agents: Annotated[int | None, option("N", "The model drives the first N only.")] = None
    concurrency: Annotated[int, option("N", "Calls at once. It changes no result.")] = 32
    budget_usd: BudgetUsd = None
    max_calls: MaxCalls = None
    price: Price = None
    timeout: Timeout = 120
    max_failed_share: Annotated[float, option("X", "Stop if more decisions fail.")] = 0.5
    dry_run: DryRun = False
    replay_only: Annotated[bool, flag("--replay-only", "Use the tape alone.")] = False

    def __post_init__(self) -> None:
        self.access(Access())  # refuses a bad value before the command has made a folder

    def params(self) -> dict[str, Any]:
        """The options that are parameters of the scenario, since they do change the result."""
        if self.model and len(self.model) > 1:
            raise InputError("A run has one --model. Only a study can compare several.")
        return ({"model": self.model[0]} if self.model else {}) | self.agents()

    def agents(self) -> dict[str, Any]:
        return {} if self.llm_agents is None else {"llm_agents": self.llm_agents}

    def access(self, earlier: Access, *, swapped: bool = False) -> LLM:
        """A run that had caps keeps them, afresh for each command, until new ones are given."""
        last = LLM.as_before(earlier)
        capped = self.budget_usd is not None or self.max_calls is not None
        return LLM(
            api_base=self.api_base,
            concurrency=self.concurrency,
            budget_usd=self.budget_usd if capped else last.budget_usd,
            max_calls=self.max_calls if capped else last.max_calls,
            price=self._price() or (None if swapped else last.price),
            replay_only=self.replay_only or (last.replay_only and not (self.api_base or swapped)),
            timeout_s=self.timeout,
            max_failed_share=self.max_failed_share,
        )

    def _price(self) -> tuple[float, float] | None:
        if not self.price:
            return None
        try:
            prompt, completion = map(float, self.price.split(","))
        except ValueError:
            raise InputError(f"Cannot read --price {self.price}. Write it as 0.15,0.60.") from None
        return prompt, completion


def with_llm_options(command: Callable[..., Answer]) -> Callable[..., Answer]:
    """Spread a command's argument `llm` into one option for each field of `LlmOptions`."""

    @wraps(command)
    def call(**options: Any) -> Answer:
        llm = LlmOptions(**{field.name: options.pop(field.name) for field in fields(LlmOptions)})
        return command(**options, llm=llm)

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "llm"]
    spread = inspect.signature(LlmOptions).parameters.values()
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *spread)]
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {p.name: p.annotation for p in parameters}
    return call


def estimate_answer(estimate: Estimate) -> Answer:
    rows = [
        (name.replace("_", " "), "{:,} to {:,}".format(*getattr(estimate, name)))
        for name in ("calls", "prompt_tokens", "completion_tokens")
    ]
    cost = estimate.cost_usd
    rows.append(("cost", "${:,.2f} to ${:,.2f}".format(*cost) if cost else "unknown: give --price"))
    return Answer(
        asdict(estimate), f"Nothing was spent or written. It would take:\n{columns(rows)}"
    )
