"""A request as providers need it, and their reply as the tape keeps it.

The tape's keys cover a request as it was made, and its replies are read as they were stored. So all
that suits a provider is done here, on the way out and in, and older tapes replay as they did.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

Schema = dict[str, Any]

_SCALAR = {"anyOf": [{"type": "number"}, {"type": "string"}, {"type": "boolean"}]}
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number"}
_THOUGHT = re.compile(r"<think>.*?(?:</think>|\Z)", re.DOTALL)
_WRAPPED = re.compile(r"```(?:json)?\s*(.*?)```|<tool_call>(.*?)</tool_call>", re.DOTALL)


def as_sent(request: Mapping[str, Any]) -> dict[str, Any]:
    sent: dict[str, Any] = json.loads(json.dumps(request))
    for tool in sent.get("tools", ()):
        tool["function"]["parameters"] = _portable(tool["function"]["parameters"], strict=False)
    if bound := sent.get("response_format", {}).get("json_schema"):
        bound.update(schema=_portable(bound["schema"], strict=True), strict=True)
    first = sent.get("messages", [{}])[0]
    # Anthropic caches only when asked. This covers the tools too, which it puts first.
    if first.get("role") == "system" and "claude" in sent["model"]:
        first["cache_control"] = {"type": "ephemeral"}
    return sent


def _portable(schema: Schema, *, strict: bool) -> Schema:
    """In the part of JSON Schema that all providers take. A mapping becomes a list of pairs."""

    def inner(part: Schema) -> Schema:
        return _portable(part, strict=strict)

    own = {key: value for key, value in schema.items() if key != "prefixItems"}
    if "anyOf" in own:
        return own | {"anyOf": [*map(inner, own["anyOf"])]}
    if _is_mapping(own):
        pair = {"key": {"type": "string"}, "value": own.get("additionalProperties") or {}}
        item = {"type": "object", "properties": pair, "required": [*pair]}
        return {"type": "array", "items": inner(item)}
    if "const" in own:
        own["enum"] = [own.pop("const")]
    if "type" not in own:
        kinds = {_TYPES.get(type(value)) for value in own.get("enum", ())}
        return own | ({"type": kinds.pop()} if len(kinds) == 1 and None not in kinds else _SCALAR)
    if places := [*map(inner, schema.get("prefixItems", ()))]:
        kinds_in = [each for at, each in enumerate(places) if each not in places[:at]]
        own |= {"minItems": len(places), "maxItems": len(places)}
        own["items"] = kinds_in[0] if len(kinds_in) == 1 else {"anyOf": kinds_in}
    elif own["type"] == "array":
        own["items"] = inner(own.get("items", {}))
    elif own["type"] == "object":
        own["properties"] = {name: inner(each) for name, each in own["properties"].items()}
    return _closed(own) if strict and own["type"] == "object" else own


def _closed(schema: Schema) -> Schema:
    """Strict JSON has every key, so one that may be left out may be null."""
    properties = {
        name: each if name in schema.get("required", ()) else {"anyOf": [each, {"type": "null"}]}
        for name, each in schema["properties"].items()
    }
    closed = {"required": [*properties], "additionalProperties": False}
    return schema | {"properties": properties, **closed}


def _is_mapping(schema: Schema) -> bool:
    return schema.get("type") == "object" and "properties" not in schema


def calls_of(request: Mapping[str, Any], calls: list[dict[str, str]], text: str) -> list[Any]:
    """The calls in a reply, even one that is written as text, with arguments as they were asked."""
    schemas = {t["function"]["name"]: t["function"]["parameters"] for t in request.get("tools", ())}
    bound = request.get("response_format", {}).get("json_schema", {})
    choice = bound.get("schema", {}).get("properties", {}).get("action", {})
    for option in choice.get("anyOf", ()):
        schemas[option["properties"]["name"]["enum"][0]] = option["properties"]["arguments"]
    if schemas:
        calls = calls or _written(text)
    elif bound and text:  # a plan, which is one tool's arguments alone
        calls = [{"name": bound["name"], "arguments": _unwrapped(text)}]
    for call in (call for call in calls if call["name"] in schemas):
        with suppress(ValueError, RecursionError):  # left as it is, to be refused as invalid
            given = json.loads(call["arguments"])
            if (asked := _restored(given, schemas[call["name"]])) != given:
                call["arguments"] = json.dumps(asked)
    return calls


def _unwrapped(text: str) -> str:
    text = _THOUGHT.sub("", text)
    return (found[1] or found[2] or "") if (found := _WRAPPED.search(text)) else text


def _written(text: str) -> list[dict[str, str]]:
    """Small models write a call as plain or fenced JSON, in one of a few forms."""
    try:
        call = json.loads(_unwrapped(text))
        call = call[0] if isinstance(call, list) else call
        call = next(
            (call[k] for k in ("action", "function") if isinstance(call.get(k), dict)), call
        )
        given = call.get("arguments", call.get("parameters", {}))
        arguments = given if isinstance(given, str) else json.dumps(given)
        return [{"name": str(call["name"])[:100], "arguments": arguments}]
    except (ValueError, LookupError, AttributeError, RecursionError):
        return []


def _restored(value: Any, schema: Schema) -> Any:
    """Pairs as the mapping that they stand for, and without the nulls that stand for no value."""
    for option in schema.get("anyOf", ()):
        if (restored := _restored(value, option)) != value:
            return restored
    if _is_mapping(schema) and isinstance(value, list):
        with suppress(TypeError, KeyError):
            each = schema.get("additionalProperties") or {}
            return {str(pair["key"]): _restored(pair["value"], each) for pair in value}
    if isinstance(value, list):
        places = [*schema.get("prefixItems", ()), *[schema.get("items", {})] * len(value)]
        return [*map(_restored, value, places)]
    if isinstance(value, dict) and "properties" in schema:
        optional = schema["properties"].keys() - schema.get("required", ())
        kept = {k: v for k, v in value.items() if not (v is None and k in optional)}
        return {k: _restored(v, schema["properties"].get(k, {})) for k, v in kept.items()}
    return value
