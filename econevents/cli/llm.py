"""The options of every command that can call a language model."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from functools import wraps
from typing import Annotated, Any

import typer

from econevents.cli.output import Answer, columns
from econevents.engine.errors import InputError
from econevents.minds.estimating import Estimate
from econevents.minds.settings import LLM
from econevents.runs.reading import Access


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


@dataclass(frozen=True)
class LlmOptions:
    model: Annotated[
        list[str] | None, _option("M", "A LiteLLM model, which turns LLM agents on.")
    ] = None
    api_base: Annotated[str | None, _option("URL", "Your own server. It is not stored.")] = None
    llm_agents: Annotated[int | None, _option("N", "The model drives the first N only.")] = None
    concurrency: Annotated[int, _option("N", "Calls at once. It changes no result.")] = 32
    budget_usd: Annotated[float | None, _option("X", "The most that this command spends.")] = None
    max_calls: Annotated[int | None, _option("N", "The most requests that it sends.")] = None
    price: Annotated[str | None, _option("IN,OUT", "Dollars per million tokens.")] = None
    timeout: Annotated[float, _option("SECONDS", "For one request.")] = 120
    max_failed_share: Annotated[float, _option("X", "Stop if more decisions fail.")] = 0.5
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only estimate the cost.")] = False
    replay_only: Annotated[bool, typer.Option("--replay-only", help="Use the tape alone.")] = False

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
        try:
            prompt, completion = map(float, self.price.split(",")) if self.price else (0, 0)
        except ValueError:
            raise InputError(f"Cannot read --price {self.price}. Write it as 0.15,0.60.") from None
        return (prompt, completion) if self.price else None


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
