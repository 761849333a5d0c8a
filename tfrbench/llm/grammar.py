"""A JSON Schema as a grammar whose sentences fit in the token limit.

A schema alone leaves texts and numbers endless, and a small model does go on for ever. So each text gets an equal share
of the limit, counted in characters because a digit takes a whole token.
"""

import json

from .schemas import JsonSchema

# Decimals end at the tenth digit, since a small model writes as many as it may. A whole number is never cut short, as
# that would change its size; one that is longer than we allow for can at worst make the reply run out of tokens.
_DECIMALS = "|".join(rf"[1-9][0-9]{{{n}}}\.[0-9]{{1,{9 - n}}}" for n in range(9))
_NUMBER = rf"/-?(0(\.[0-9]{{1,9}})?|{_DECIMALS}|[1-9][0-9]{{0,17}})(e[-+]?[0-9]{{1,2}})?/"
_NUMBER_TOKENS = 12  # a sign, ten digits and the point
_SHORTEST_SHARE = 20
_OPEN_LIST = 8  # items allowed for in a list that has no limit of its own
_FIRST = r'[^"\\\x00-\x20\x7F]'
_NEXT = r'([^"\\\x00-\x1F\x7F]|\\["\\n])'


def grammar(schema: JsonSchema, tokens: int) -> str:
    """In the Lark dialect of llguidance."""
    fixed, texts = _size(schema)
    share = max(_SHORTEST_SHARE, (tokens - fixed) // max(texts, 1))
    rules: list[str] = []

    def rule(node: JsonSchema) -> str:
        keys = set(node) - {"description", "default"}
        if node.get("properties"):
            fields = (
                f"{json.dumps(json.dumps(name) + ': ')} {rule(field)}" for name, field in node["properties"].items()
            )
            body = '"{" ' + ' ", " '.join(fields) + ' "}"'
        elif node.get("items") and node.get("maxItems") != 0:
            item, least, most = rule(node["items"]), node.get("minItems", 0), node.get("maxItems")
            more = "" if most == 1 else f'(", " {item}){{{max(least - 1, 0)},{most - 1 if most else ""}}}'
            body = f'"[" ({item} {more}){"" if least else "?"} "]"'
        elif keys == {"type"} and node["type"] == "number":
            body = _NUMBER
        elif keys == {"type"} and node["type"] == "string":
            body = f'/"{_FIRST}{_NEXT}{{0,{share - 1}}}"/'
        else:
            limit = {"maxLength": max(node.get("minLength", 0), min(share, node.get("maxLength", share)))}
            bounded = node | limit if _is_text(node) else node
            body = "%json " + json.dumps(bounded | {"x-guidance": {"whitespace_flexible": False}})
        rules.append(f"rule{len(rules)}: {body}")
        return f"rule{len(rules) - 1}"

    start = rule(schema)
    return "\n".join([f"start: {start}", *rules])


def _size(node: JsonSchema) -> tuple[int, int]:
    """The tokens of everything but text, and the number of texts, in the longest value that fits `node`."""
    if "properties" in node:
        sizes = [_size(field) for field in node["properties"].values()]
        names = sum(len(name) + 6 for name in node["properties"])
        return 2 + names + sum(size[0] for size in sizes), sum(size[1] for size in sizes)
    if "items" in node:
        (fixed, texts), count = _size(node["items"]), node.get("maxItems", _OPEN_LIST)
        return 2 + count * (fixed + 1), count * texts
    return (2, 1) if _is_text(node) else (_NUMBER_TOKENS, 0)


def _is_text(node: JsonSchema) -> bool:
    return node.get("type") == "string" and not {"enum", "const", "format", "pattern"} & set(node)
