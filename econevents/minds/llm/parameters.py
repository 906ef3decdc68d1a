"""The parameters of `Minds`: all about a model that can change a result."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from econevents.engine.declarations import param
from econevents.engine.errors import unknown
from econevents.engine.state import Part
from econevents.engine.times import seconds
from econevents.minds.llm import stand_ins


def _lasting(text: str) -> str:
    if not seconds(text):
        raise ValueError("it must be a second or more")
    return text


Phrase = Annotated[str, Field(min_length=1)]
Duration = Annotated[str, AfterValidator(_lasting)]


class MindsParameters(Part):
    _added = ("reasoning_effort", "plans", "stand_in", "stand_in_draw", "unfamiliar_situations")

    model: str | None = param(
        None, "A LiteLLM model. With none, rules decide", live=True, label="Language model"
    )
    llm_agents: int | None = param(
        None,
        "How many it drives. By default all",
        live=True,
        ge=0,
        label="Agents that the model drives",
        unit="count",
    )
    plans: bool = param(
        False,
        "The model makes plans, which rules carry out. Otherwise it chooses every action",
        live=True,
        label="The model makes plans",
    )
    stand_in: stand_ins.StandIn | None = param(
        None, "What `distil` wrote. It makes plans in a model's place", label="Stand-in"
    )
    stand_in_draw: int = param(
        0,
        "Which of its refits answers, or 0 for its best fit. A study draws this",
        ge=0,
        le=stand_ins.REFITS,
        label="Refit of the stand-in",
    )
    think_time: Duration = param(
        "15m", "From observing to acting", live=True, label="Time to think"
    )
    decide_every: Duration | None = param(
        None,
        "Ask the model this often, with rules in between. By default always",
        live=True,
        label="Time between the model's decisions",
    )
    reflect_every: Duration = param(
        "1d", "How often agents look back", live=True, label="Time between reflections"
    )
    max_turns: int = param(
        4,
        "Actions in one episode",
        live=True,
        ge=1,
        label="Most actions in an episode",
        unit="count",
    )
    repairs: int = param(
        1,
        "Further attempts after an invalid reply",
        live=True,
        ge=0,
        label="Retries after an invalid reply",
        unit="count",
    )
    temperature: float = param(
        0.7, "Of the model's sampling", live=True, ge=0, label="Sampling temperature"
    )
    max_tokens: int = param(
        300, "The longest reply", live=True, ge=1, label="Longest reply", unit="tokens"
    )
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high"] | None = param(
        None,
        "How long a reasoning model may think. By default the provider's choice",
        live=True,
        label="Reasoning effort",
    )
    reply_format: Literal["tools", "json"] = param("tools", "Tool calls, or bound JSON", live=True)
    prompt: str | None = param(None, "Replaces the agents' role; may use $currency", live=True)
    wordings: dict[str, dict[Phrase, str]] = param(
        {}, "Glossaries, each from phrases to others", label="Glossaries"
    )
    wording: str | None = param(
        None,
        "The glossary to apply to prompts, if any",
        live=True,
        check=lambda self, world, name: self._check_wording(name),
        label="Glossary in use",
    )

    def _check_wording(self, name: str | None) -> None:
        if name is not None and name not in self.wordings:
            raise unknown("wording", name, self.wordings)

    def _sampling(self) -> dict[str, Any]:
        sampling: dict[str, Any] = {"temperature": self.temperature, "max_tokens": self.max_tokens}
        if self.reasoning_effort:
            sampling["reasoning_effort"] = self.reasoning_effort
        return sampling
