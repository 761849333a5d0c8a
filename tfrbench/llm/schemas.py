"""The shapes of replies: pydantic models for us, JSON Schema for a model."""

from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, create_model

JsonSchema = dict[str, Any]


def _has_words(text: str) -> str:
    if not text.strip():
        raise ValueError("the text is empty")
    return text


Text = Annotated[str, AfterValidator(_has_words)]


@lru_cache(maxsize=256)
def forecast_schema(horizon: int, channels: int, texts: tuple[str, ...] = ()) -> type[BaseModel]:
    """A reply with the fields `texts`, and then `forecast`: horizon × channel finite numbers."""

    def as_rows(rows: Any) -> Any:
        flat = channels == 1 and isinstance(rows, list) and not any(isinstance(row, list) for row in rows)
        return [[number] for number in rows] if flat else rows

    row = Annotated[list[Annotated[float, Field(allow_inf_nan=False)]], Field(min_length=channels, max_length=channels)]
    table = Annotated[list[row], Field(min_length=horizon, max_length=horizon), BeforeValidator(as_rows)]
    fields: dict[str, Any] = dict.fromkeys(texts, (Text, ...)) | {"forecast": (table, ...)}
    return create_model("Forecast", **fields)


@lru_cache(maxsize=256)
def json_schema(schema: type[BaseModel]) -> JsonSchema:
    """The schema with references written out and objects closed, which is the form that most servers take."""
    whole = schema.model_json_schema()
    definitions = whole.pop("$defs", {})

    def plain(node: JsonSchema, inside: tuple[str, ...]) -> JsonSchema:
        if "$ref" in node:
            name = node["$ref"].rpartition("/")[2]
            if name in inside:
                raise TypeError(f"the schema {schema.__name__} contains itself; give one of fixed depth")
            return plain(definitions[name], (*inside, name))
        result: JsonSchema = {}
        for key, value in sorted(node.items()):  # sorted, so that a request doesn't change with pydantic's order
            if key == "properties":
                result[key] = {name: plain(child, inside) for name, child in value.items()}
            elif key in ("items", "additionalProperties") and isinstance(value, dict):
                result[key] = plain(value, inside)
            elif key in ("anyOf", "oneOf", "prefixItems"):
                result[key] = [plain(child, inside) for child in value]
            elif key not in ("title", "discriminator"):
                result[key] = value
        if "properties" in result:
            result.setdefault("additionalProperties", False)
        return result

    return plain(whole, ())


def is_strict(node: Any) -> bool:
    """Whether every object is closed and requires all its fields, as OpenAI's strict mode demands."""
    if isinstance(node, list):
        return all(map(is_strict, node))
    if not isinstance(node, dict):
        return True
    all_required = set(node.get("required", ())) == set(node.get("properties", ()))
    if node.get("type") == "object" and not (all_required and node.get("additionalProperties") is False):
        return False
    return all(map(is_strict, node.values()))
