"""Actions as tools: the schema that a model is shown, and the check of what it sends back."""

import inspect
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache, cached_property, partial
from typing import Annotated, Any, get_args, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from econevents.engine.declarations import summary
from econevents.engine.errors import ScenarioError
from econevents.engine.state import Agent
from econevents.engine.world import World

# Bare types get limits, since no action expects a negative amount or a page of text.
_LIMITED = {
    int: Annotated[int, Field(ge=0, le=10**9)],
    float: Annotated[float, Field(ge=0, le=1e12)],
    str: Annotated[str, Field(min_length=1, max_length=500)],
}
_SHOWN = {"type", "enum", "items", "properties", "required", "anyOf", "description", "const"}


class InvalidReplyError(Exception):
    """Its text is shown to the model, which may try again."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    actor: type[Agent]
    arguments: type[BaseModel]
    agents: Mapping[str, type[Agent]]
    """The arguments that are given as an agent's id."""

    @cached_property
    def parameters(self) -> dict[str, Any]:
        schema: dict[str, Any] = _lean(self.arguments.model_json_schema())
        return schema

    def checked(self, given: object, request: str, by_id: Mapping[str, Agent]) -> dict[str, Any]:
        try:
            model = self.arguments.model_validate(given)
        except ValidationError as error:
            problems = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:3]]
            raise InvalidReplyError(
                f"Bad arguments for {self.name}. {'; '.join(problems)}"
            ) from None
        values = {name: value for name, value in model if value is not None}
        for name, kind in self.agents.items():
            if (label := values.get(name)) is None:
                continue
            # An agent can name only those of whom it has been told. The request is ASCII JSON.
            spelled = re.escape(json.dumps(label)[1:-1])
            told = re.search(rf"(?<![\w-]){spelled}(?![\w-])", request)
            if not (told and isinstance(by_id.get(label), kind)):
                raise InvalidReplyError(f"{name} must be the id of a {kind._kind} known to you.")
            values[name] = by_id[label]
        return values


@cache
def tool_of(action: Callable[..., Any]) -> Tool:
    """From an action's signature, `(self, agent, …)`, and the first paragraph of its docstring."""
    function = inspect.unwrap(action)
    hints = get_type_hints(function, include_extras=True)
    _, actor, *rest = inspect.signature(function).parameters.values()
    if untyped := [p.name for p in (actor, *rest) if p.name not in hints]:
        raise ScenarioError(
            f"For a model to use {function.__qualname__}, give {', '.join(untyped)} a type: "
            "`person: Person` or `amount: float`."
        )
    definitions: dict[str, Any] = {}
    agents = {}
    for parameter in rest:
        hint = hints[parameter.name]
        kinds = [k for k in (hint, *get_args(hint)) if inspect.isclass(k) and issubclass(k, Agent)]
        if kinds:
            agents[parameter.name] = kinds[0]
            hint = Annotated[str, Field(description="an id", max_length=200)]
        hint = _LIMITED.get(hint, hint)
        required = parameter.default is inspect.Parameter.empty
        definitions[parameter.name] = (hint, ...) if required else (hint | None, None)
    config = ConfigDict(extra="forbid", allow_inf_nan=False)
    arguments = create_model(function.__name__, __config__=config, **definitions)
    return Tool(function.__name__, summary(function), hints[actor.name], arguments, agents)


def _lean(schema: Any) -> Any:
    """Without titles, limits and nulls, which cost tokens on every call."""
    if "anyOf" in schema:
        options = [_lean(option) for option in schema["anyOf"] if option.get("type") != "null"]
        return options[0] if len(options) == 1 else {"anyOf": options}
    lean = {key: value for key, value in schema.items() if key in _SHOWN}
    if "properties" in lean:
        lean["properties"] = {name: _lean(each) for name, each in lean["properties"].items()}
    return lean


def offer(tools: Sequence[Tool], as_json: bool) -> tuple[str, dict[str, Any]]:
    """What to add to the system prompt, and to the request, for a model to choose among tools."""
    if not as_json:
        functions = [
            {"name": t.name, "description": t.description, "parameters": t.parameters}
            for t in tools
        ]
        return "", {"tools": [{"type": "function", "function": each} for each in functions]}
    options = [_object(name={"enum": [t.name]}, arguments=t.parameters) for t in tools]
    schema = {"name": "decision", "schema": _object(action={"anyOf": options})}
    listed = [f"- {t.name}({', '.join(t.arguments.model_fields)}): {t.description}" for t in tools]
    form = 'Answer with JSON alone: {"action": {"name": …, "arguments": {…}}}. The actions are:'
    text = "\n".join(["", "", form, *listed])
    return text, {"response_format": {"type": "json_schema", "json_schema": schema}}


def _object(**properties: Any) -> dict[str, Any]:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def chosen(reply: str, tools: Sequence[Tool]) -> tuple[Tool, object]:
    """The tool that a taped reply names, and its arguments. Of several calls, the first counts."""
    message = json.loads(reply)
    try:
        if message["calls"]:
            name, arguments = message["calls"][0]["name"], message["calls"][0]["arguments"]
            given = json.loads(arguments or "{}")
        elif message["text"].lstrip().startswith("{"):
            action = json.loads(message["text"])["action"]
            name, given = action["name"], action.get("arguments", {})
        else:
            raise InvalidReplyError("The reply chose no action.")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InvalidReplyError("The reply was not JSON of the right form.") from None
    for tool in tools:
        if tool.name == name:
            return tool, given
    raise InvalidReplyError("There is no action of that name.")


def as_data(value: Any, world: World) -> str:
    """Compact JSON, in which all text from maps and from other agents stays inside quotes."""
    text = json.dumps(
        value, default=partial(_shown, world), ensure_ascii=False, separators=(",", ":")
    )
    # A server's chat template could take <|im_start|> or the like for one of its own marks.
    return text.replace("<", "\\u003c").encode("utf-8", "replace").decode()


def _shown(world: World, value: Any) -> Any:
    if hasattr(value, "shown"):
        return value.shown(world)
    if isinstance(value, Agent):
        return value.id
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if hasattr(value, "tolist"):
        return value.tolist()
    raise ScenarioError(f"A model cannot be shown {value!r}. Give numbers, text, lists and dicts.")
