"""Actions as tools: the schema that a model is shown, and the check of what it sends back."""

import inspect
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from enum import Enum
from functools import cache, cached_property, partial, reduce
from operator import or_
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, cast, get_args, get_origin, get_type_hints

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    create_model,
)

from econevents.engine.declarations import summary
from econevents.engine.errors import ScenarioError
from econevents.engine.ledger import Account
from econevents.engine.state import Agent
from econevents.engine.world import World

# Bare types get limits, since no action expects a negative amount or a page of text.
_LIMITED = {
    int: Annotated[int, Field(ge=0, le=10**9)],
    float: Annotated[float, Field(ge=0, le=1e12)],
    str: Annotated[str, Field(min_length=1, max_length=500)],
}
_SHOWN = {"type", "enum", "items", "properties", "required", "description", "const"}
_PLAIN = (int, float, str, list, tuple, dict, Enum, NoneType)


class InvalidReplyError(Exception):
    """Its text is shown to the model, which may try again."""


class _UnfitError(Exception):
    """Its text names a type that a model cannot give."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]
    limits: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """Those that depend on the agent's situation."""

    @cached_property
    def parameters(self) -> dict[str, Any]:
        schema = self.arguments.model_json_schema()
        return _lean(schema, schema.get("$defs", {}))

    def checked(self, given: object, request: str, by_id: Mapping[str, Agent]) -> dict[str, Any]:
        try:
            model = self.arguments.model_validate(given, context=(request, by_id))
        except ValidationError as error:
            problems = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:3]]
            raise InvalidReplyError(
                f"Bad arguments for {self.name}. {'; '.join(problems)}"
            ) from None
        for name, (low, high) in self.limits.items():
            if not low <= getattr(model, name) <= high:
                raise InvalidReplyError(f"{name} must be from {low} to {high}.")
        # A null leaves an argument to its default, if it has one.
        declared = self.arguments.model_fields
        return {
            name: value
            for name, value in model
            if value is not None or declared[name].is_required()
        }


@cache
def actor_of(action: Callable[..., Any]) -> Any:
    """The class of agent that an action is for. If untyped, for all, and `tool_of` objects."""
    function = inspect.unwrap(action)
    _, actor, *_ = inspect.signature(function).parameters
    return get_type_hints(function).get(actor, Agent)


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
    for parameter in rest:
        try:
            hint = _as_sent(hints[parameter.name])
        except _UnfitError as error:
            raise ScenarioError(
                f"For a model to use {function.__qualname__}, give `{parameter.name}` another "
                f"type: a model cannot give {error}. It can give numbers, text, a Literal, an "
                "Enum, agents, lists of those, and a dataclass or pydantic model with no agents."
            ) from None
        required = parameter.default is inspect.Parameter.empty
        definitions[parameter.name] = (hint, ...) if required else (hint | None, None)
    config = ConfigDict(extra="forbid", allow_inf_nan=False)
    arguments = create_model(function.__name__, __config__=config, **definitions)
    return Tool(function.__name__, summary(function), arguments)


def _as_sent(hint: Any, limit: bool = True, within: tuple[type, ...] = ()) -> Any:
    """The type with ids for its agents and limits on its bare types. `within` are its records."""
    origin, inner = get_origin(hint), get_args(hint)
    if origin is Annotated:
        sent = _as_sent(inner[0], False, within)  # its own limits replace ours
        return sent if _is_agent(inner[0]) else Annotated[sent, *inner[1:]]
    options = inner if origin in (Union, UnionType) else (hint,)
    if kinds := tuple(filter(_is_agent, options)):
        if within:
            raise _UnfitError(f"an agent inside {within[-1].__name__}")
        if {*options} - {*kinds, NoneType}:
            raise _UnfitError("an agent in a union with other types")
        return _id_of(kinds) | None if NoneType in options else _id_of(kinds)
    if len(options) > 1:
        return reduce(or_, [_as_sent(option, limit, within) for option in options])
    if origin in (list, tuple, Sequence) and inner:
        return origin[tuple(_as_sent(each, True, within) for each in inner)]
    if origin in (dict, Mapping) and inner:
        key = _as_sent(inner[0], False, within)
        if key not in (str, int, Any) and get_origin(key) is not Literal:
            raise _UnfitError("a dict whose keys are not `str`, `int` or a Literal")
        # No limits, since one dict may hold rates and balances of either sign.
        return dict[key, _as_sent(inner[1], False, within)]  # type: ignore[valid-type,misc]
    if inspect.isclass(kind := origin or hint):
        _check_class(kind, within)
    return _LIMITED.get(hint, hint) if limit else hint


def _check_class(kind: type, within: tuple[type, ...]) -> None:
    if kind in within:
        raise _UnfitError(f"{kind.__name__}, which holds itself")
    if issubclass(kind, BaseModel):
        held = [each.annotation for each in kind.model_fields.values()]
    elif is_dataclass(kind) and kind is not Account:  # a model would make up its balance
        hints = get_type_hints(kind)
        held = [hints[each.name] for each in fields(kind)]
    elif issubclass(kind, _PLAIN) or kind in (Any, object, Sequence, Mapping):
        return
    else:
        raise _UnfitError(f"a value of type {kind.__name__}")
    for hint in held:
        _as_sent(hint, within=(*within, kind))


def _is_agent(hint: Any) -> bool:
    return inspect.isclass(hint) and issubclass(hint, Agent)


def _id_of(kinds: tuple[type[Agent], ...]) -> Any:
    def agent(label: str, info: ValidationInfo) -> Any:
        request, by_id = cast("tuple[str, Mapping[str, Agent]]", info.context)
        # An agent can name only those of whom it has been told. The request is ASCII JSON.
        spelled = re.escape(json.dumps(label)[1:-1])
        told = re.search(rf"(?<![\w-]){spelled}(?![\w-])", request)
        if not (told and isinstance(by_id.get(label), kinds)):
            wanted = " or ".join(kind._kind for kind in kinds)
            raise InvalidReplyError(f"{info.field_name} must be the id of a {wanted} known to you.")
        return by_id[label]

    return Annotated[str, Field(description="an id", max_length=200), AfterValidator(agent)]


def _lean(schema: dict[str, Any], definitions: Mapping[str, Any]) -> dict[str, Any]:
    """Without titles, limits and nulls, which cost tokens on every call, and without references."""
    inner = partial(_lean, definitions=definitions)
    lean = {key: value for key, value in schema.items() if key in _SHOWN}
    if "$ref" in schema:
        return inner(definitions[schema["$ref"].rpartition("/")[2]]) | lean
    if either := schema.get("anyOf") or schema.get("oneOf"):
        options = [inner(option) for option in either if option.get("type") != "null"]
        return (options[0] if len(options) == 1 else {"anyOf": options}) | lean
    if "properties" in lean:
        lean["properties"] = {name: inner(each) for name, each in lean["properties"].items()}
    if "items" in lean:
        lean["items"] = inner(lean["items"])
    if "prefixItems" in schema:
        lean["prefixItems"] = [inner(each) for each in schema["prefixItems"]]
    # A dict's values are spelled out only if there is more to say than "number" or "string".
    values = schema.get("additionalProperties")
    if isinstance(values, dict) and len(values := inner(values)) > 1:
        lean["additionalProperties"] = values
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


def bound_to(name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """What to add to a request for one tool's arguments alone, which takes the fewest tokens."""
    schema = {"name": name, "schema": _object(**arguments)}
    return {"response_format": {"type": "json_schema", "json_schema": schema}}


def _object(**properties: Any) -> dict[str, Any]:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def chosen(reply: str, tools: Sequence[Tool]) -> tuple[Tool, object]:
    """The tool that a taped reply names, and its arguments. Of several calls, the first counts."""
    message = json.loads(reply)
    problem = message.get("problem")
    try:
        if message["calls"]:
            name, arguments = message["calls"][0]["name"], message["calls"][0]["arguments"]
            given = json.loads(arguments or "{}")
        elif message["text"].lstrip().startswith("{"):
            action = json.loads(message["text"])["action"]
            name, given = action["name"], action.get("arguments", {})
        else:
            raise InvalidReplyError(problem or "The reply chose no action.")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InvalidReplyError(problem or "The reply was not JSON of the right form.") from None
    for tool in tools:
        if tool.name == name:
            return tool, given
    raise InvalidReplyError("There is no action of that name.")


def as_data(value: Any, world: World) -> str:
    return quoted(value, partial(_shown, world))


def quoted(value: Any, shown: Callable[[Any], Any] | None = None) -> str:
    """Compact JSON, in which all text from maps and from other agents stays inside quotes."""
    text = json.dumps(value, default=shown, ensure_ascii=False, separators=(",", ":"))
    # A server's chat template could take <|im_start|> or the like for one of its own marks.
    return text.replace("<", "\\u003c").encode("utf-8", "replace").decode()


def _shown(world: World, value: Any) -> Any:
    if hasattr(value, "shown"):
        return value.shown(world)
    if isinstance(value, Agent):
        return value.id
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, BaseModel):
        return dict(value)
    if is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in fields(value)}
    if hasattr(value, "tolist"):
        return value.tolist()
    raise ScenarioError(f"A model cannot be shown {value!r}. Give numbers, text, lists and dicts.")
