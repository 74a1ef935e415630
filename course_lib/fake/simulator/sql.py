"""Writing a SELECT on one table for a question, from the names of the tables and columns that a tool lists."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from course_lib.fake.simulator.clauses import QUOTED
from course_lib.fake.simulator.goals import Goal
from course_lib.fake.simulator.meaning import covered, rarity
from course_lib.fake.simulator.schemas import Parameter, parameters
from course_lib.fake.simulator.text import ids, spaced, stems, tokens
from course_lib.fake.simulator.tools import Tool
from course_lib.fake.simulator.values import numbers, plain, sign_before

TABLE = re.compile(r"(?i)\b([a-z_]\w*)[\"`]?\s*\(((?:[^()]|\([^()]*\))+)\)")
COLUMN = re.compile(
    r"(?is)[\"`]?([a-z_]\w*)[\"`]?(?:[: ]+(int|real|num|dec|float|doub|text|\w*char|date|time|bool|str).*)?"
)
KEY = re.compile(r"\b(?:id|no|number|code|ref|reference|sku|isbn|key)$")
MEASURE = re.compile(
    r"price|paid|cost|amount|total|fee|balance|quantity|salary|weight|rating|\bage|credits|seats"
)
KEYWORDS = re.compile(
    r"(?i)order|group|index|table|from|to|when|limit|values|default|check|in|on|as|by|end|transaction"
)
GENERAL = re.compile(
    r"(?i)\b(?:how (?:long|soon|quickly|fast|often) (?:does|do|is|are|will|can|until|before)|how to|how does"
    r"|how (?:do|can|should) (?:i|you|we)|how many (?:\w+ )?(?:days|weeks|months|years|hours)|polic(?:y|ies)"
    r"|rules?|what (?:happens|if)|(?:when|what) is an?|do you (?!have my)|are you|your|allowed"
    r"|(?:can|may) i (?!see|get a list|have a list))\b"
)
ORDERS = {
    (True, "DESC"): "newest|latest|most recent|last",
    (True, "ASC"): "oldest|earliest",
    (False, "ASC"): "(?<!at )least|lowest|smallest|shortest|cheapest|lightest|fewest|worst",
    (False, "DESC"): "(?<!at )most|highest|biggest|largest|longest|priciest|dearest|heaviest|best|top",
}
STATE = re.compile(
    r"(?i)\b(?:are|is|were|was|been|have|has) (not )?(?:still |been )*"
    r"((?:in|on) [a-z]+|[a-z]+(?:ed|able|ing)|lost|open|active|unpaid)\b"
)
NO_STATE = stems("placed ordered purchased listed recorded stored charged called named total")


class Column(NamedTuple):
    name: str
    kind: str  # "key", "number" or "text".

    def __str__(self) -> str:
        return f'"{self.name}"' if KEYWORDS.fullmatch(self.name) else self.name


def is_general(goal: Goal) -> bool:
    """As "how long does a refund take?" is, and "where is my refund?" is not."""
    return goal.clause.act == "ask" and not ids(goal.clause.text) and bool(GENERAL.search(goal.clause.text))


@lru_cache(maxsize=256)
def tables_in(description: str) -> dict[str, list[Column]]:
    found = {}
    for name, body in TABLE.findall(description) if re.search(r"(?i)sql|select|table", description) else ():
        parts = [part.strip() for part in re.sub(r"\([^()]*\)", "", body).split(",")]
        read = [
            COLUMN.fullmatch(part)
            for part in parts
            if not re.match(r"(?i)(?:primary|foreign|unique|check|constraint)\b", part)
        ]
        if len(read) > 1 and all(read):  # A remark in brackets is not a list of columns.
            found[name] = [Column(m[1], _kind(spaced(m[1]), m[2])) for m in read if m]
    return found


def _kind(name: str, declared: str | None) -> str:
    is_number = re.match("(?i)int|real|num|dec|float|doub", declared) if declared else MEASURE.search(name)
    return "key" if KEY.search(name) else "number" if is_number else "text"


def literal(text: str) -> str:
    return "'" + text.replace("\0", "").replace("'", "''") + "'"


def _named(text: str, columns: list[Column]) -> Column | None:
    """The column that some word of a text names, or comes closest to naming."""
    scores = {
        c: sum(covered(stems(spaced(c.name)), stems(text), least) for least in (0.5, 1)) for c in columns
    }
    return max(scores, key=scores.__getitem__) if any(scores.values()) else None


def select(goal: Goal, tool: Tool) -> str:
    """The query, or "" if the goal is not about this tool's tables."""
    tables, text = tables_in(tool.description), goal.clause.text
    if not tables or is_general(goal) or goal.clause.act in ("order", "yes") or not tool.parameters:
        return ""

    def fit(table: str) -> float:
        words = stems(spaced(" ".join(column.name for column in tables[table] if column.kind != "key")))
        is_label = re.search(rf"(?i)\b{re.escape(table.removesuffix('s'))} #?\w*-?\d", text)
        return (1.5 if is_label else 3) * covered(stems(spaced(table))[-1:], stems(text), 1) + covered(
            stems(said), words
        )

    said = (
        f"{text} price paid"
        if re.search(r"(?i)how much|cheapest|expensive|priciest|spen[dt]|cost|\$", text)
        else text
    )
    table = max(tables, key=lambda table: round(fit(table), 1))
    columns = tables[table]
    measures = [column for column in columns if column.kind == "number"]
    measure = _named(said, measures) or next(iter(measures), None)
    dated = next((column for column in columns if re.search("date|year|created", column.name)), None)
    where = [*_keys(text, columns)] or [
        *_comparisons(text, measure, dated, measures),
        *_names(text, table, columns),
    ]
    is_broad = re.search(
        rf"(?i)\b(?:{re.escape(table)}|how many|total|altogether|sum|average|most|least|\w{{3,}}est|list|all)\b",
        text,
    )
    if not where and not is_broad:  # It is about a row that was named nearby or earlier.
        where = next(filter(None, ([*_keys(source.text, columns)] for source in goal.sources[1:])), [])
    if not where and not (is_broad and (fit(table) or re.search(r"(?i)\b(?:my|i)\b", text))):
        return ""
    source = f"FROM {Column(table, '')}" + (f" WHERE {' AND '.join(where)}" if where else "")
    order = next((key for key, words in ORDERS.items() if re.search(rf"(?i)\b(?:{words})\b", text)), None)
    counted = re.search(r"(?i)\b(?:how many|number of|count) (\w+)", text)
    if measure and re.search(r"(?i)\b(?:average|mean)\b", text):
        aggregate = f"ROUND(AVG({measure}), 2) AS average_{measure.name}"
    elif counted and not (measure and stems(counted[1]) == stems(measure.name)):
        aggregate = f"COUNT(*) AS number_of_{table}"
    elif (
        measure
        and not order
        and (
            counted
            or re.search(
                r"(?i)\b(?:total|altogether|sum|overall|combined)\b|how much.* (?:spen[dt]|refunded)", text
            )
        )
    ):
        aggregate = f"COALESCE(SUM({measure}), 0) AS total_{measure.name.removeprefix('total_')}"
    else:
        by, top = (
            order and (dated if order[0] else measure),
            re.search(r"(?i)\b(?:top|first|last) (\d\d?)\b|\b(\d\d?) (?:most|least|\w+est)", text),
        )
        return f"SELECT * {source}" + (
            f" ORDER BY {by} {order[1]} LIMIT {top[1] or top[2] if top else 1}" if order and by else ""
        )
    group = _named(
        " ".join(re.findall(r"(?i)\b(?:per|each|by) (\w+)", text)), [c for c in columns if c.kind == "text"]
    )
    return (
        f"SELECT {group}, {aggregate} {source} GROUP BY {group}" if group else f"SELECT {aggregate} {source}"
    )


def key_needed(goal: Goal, tool: Tool) -> Parameter | None:
    """What to ask for, if the user speaks of something of theirs and does not say which row it is."""
    is_theirs = (
        re.search(r"(?i)\bmy\b", goal.clause.text)
        and goal.clause.act in ("ask", "tell")
        and not is_general(goal)
    )
    names = [f"{table.removesuffix('s')}_id" for table in tables_in(tool.description)]
    return parameters({"properties": {names[0]: {}}})[0] if is_theirs and names else None


def _keys(text: str, columns: list[Column]) -> Iterator[str]:
    keys = [t for t in tokens(text) if t.low in ids(text) and not sign_before(text[: t.start])]
    own = [column for column in columns if column.kind == "key"] or columns[:1]
    if keys:
        label = "email" if "@" in keys[0].low else " ".join(text[: keys[0].start].split()[-1:])
        column = _named(label, own) or next((c for c in columns if c.name == label.lower()), None) or own[0]
        name = column if all(key.low.isdigit() for key in keys) else f"{column} COLLATE NOCASE"
        yield (
            f"{name} = {literal(keys[0].text)}"
            if len(keys) == 1
            else f"{name} IN ({', '.join(literal(k.text) for k in keys)})"
        )


def _comparisons(
    text: str, measure: Column | None, dated: Column | None, measures: list[Column]
) -> Iterator[str]:
    for first, _, value, unit in numbers(text):
        before = text[: tokens(text)[first].start]
        if dated and 1000 < value < 2100 and not before.endswith("$") and not _named(unit, measures):
            yield f"substr({dated}, 1, 4) {sign_before(before) or '='} '{int(value)}'"
        elif (column := _named(unit, measures) or measure) and (sign_before(before) or before.endswith("$")):
            yield f"{column} {sign_before(before) or '='} {plain(value)}"


def _names(text: str, table: str, columns: list[Column]) -> Iterator[str]:
    """Conditions on the text columns: a state, a quotation, a name, or a thing that the user calls theirs."""
    textual, schema = (
        [c for c in columns if c.kind == "text"],
        stems(spaced(" ".join([table, *(c.name for c in columns)]))),
    )
    names = [m[1] or m[2] for m in QUOTED.finditer(text)] or re.findall(
        r"(?<=[a-z] )[A-Z][\w']+(?: [A-Z][\w']+)*", text
    )
    owned = [
        word
        for phrase in re.findall(r"(?i)\b(?:my|(?:for|on|did|were|was) the) ((?:[a-z-]+ ?){1,3})", text)
        for word in stems(phrase)[:1]
    ]
    names = (
        names
        or [
            stem
            for stem in owned
            if rarity((stem,))[0] > 55
            and not re.search("(?:est|ed|ly)$", stem)
            and not covered((stem,), schema, 0.5)
        ][:1]
    )
    for name in (name for name in names if textual and not {*stems(name)} <= {*schema}):
        escaped = re.sub(r"([%_!])", r"!\1", name)
        pattern = literal(f"%{escaped}%") + (" ESCAPE '!'" if escaped != name else "")
        yield f"({' OR '.join(f'{column} LIKE {pattern}' for column in textual)})"
    status = next((column for column in textual if re.search("(?:status|state|stage)$", column.name)), None)
    for denied, state in STATE.findall(text) if status and not QUOTED.search(text) else ():
        if not {*stems(state)} & {*NO_STATE, *schema} and not names:
            # A whole word, or "active" would find "inactive".
            yield f"' ' || {status} {'NOT ' * bool(denied)}LIKE {literal(f'% {state.lower()}%')}"
