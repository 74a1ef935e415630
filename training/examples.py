"""Reads the files of examples, whose format is in README.md: python -m training.examples FILE..."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
ACTS = "order ask write review tell no undo yes fix more if unless so else chat".split()  # noqa: SIM905
LABELS = {
    "results": ["hit", "miss", "no", "beyond", "promise", "question"],
    "conditions": ["true", "false", "unknown"],
    "roles": ["researcher", "writer", "critic", "maths", "chat", "reference", "database", "other"],
    "prompts": ["role", "boundary", "first", "then", "except", "show", "hide", "other"],
    "sums": [
        *("none", "total", "mean", "difference", "p * q", "p - q", "q - p", "p / q", "q / p", "p ** q"),
        *("p * 2", "p * 3", "p / 2", "p * p", "p * q / 100", "p + p * q / 100", "p - p * q / 100"),
    ],
    "questions": "general one rows count total average lowest highest newest oldest other".split(),  # noqa: SIM905
    "remarks": ["lasting", "trouble", "other"],
    "languages": (  # noqa: SIM905
        "English Spanish French German Portuguese Italian Dutch Polish Turkish Russian Greek "
        "Arabic Hebrew Hindi Bengali Tamil Thai Chinese Japanese Korean"
    ).split(),
}
COLUMNS = {"conditions": 4, "roles": 3} | dict.fromkeys(
    ("results", "sums", "questions", "remarks", "languages"), 2
)
TYPES = {"str": "string", "int": "integer", "num": "number", "bool": "boolean"}
HEADING = re.compile(r"(worker|look|change|agent) ([\w.-]+): ?(.*)")
PARAMETER = re.compile(r"  ([\w.-]+)(\??) (.+?)(\[\])?(?: = (.*?))?(?:: (.*))?")
TAG = re.compile(r"<([a-z]+)(?: ([\w.-]+))?> ")
MARK = re.compile(r"\{([^{}|]+)\|([\w.,-]+)(?:=([^{}]*))?\}")


@dataclass
class Tool:
    kind: str
    name: str
    description: str
    worker: str
    schema: dict[str, Any] = field(default_factory=lambda: {"type": "object", "properties": {}})
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)  # By dotted name.


@dataclass(frozen=True)
class Mark:
    start: int
    end: int
    parameter: str
    value: str | None


@dataclass
class Part:
    """A labelled clause."""

    act: str
    tool: str | None
    text: str
    marks: list[Mark]


@dataclass
class Domain:
    name: str
    workers: dict[str, str] = field(default_factory=dict)
    tools: dict[str, Tool] = field(default_factory=dict)
    examples: list[list[list[Part]]] = field(default_factory=list)  # Turns of clauses.


def parts(line: str, labels: list[str]) -> list[Part]:
    before, *pieces = TAG.split(line)
    if before.strip() or not pieces:
        raise ValueError("Each turn starts with a tag.")
    found = []
    for act, tool, marked in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        text, marks, at = "", [], 0
        for mark in MARK.finditer(marked):
            text += marked[at : mark.start()]
            marks += [Mark(len(text), len(text) + len(mark[1]), name, mark[3]) for name in mark[2].split(",")]
            text, at = text + mark[1], mark.end()
        text = (text + marked[at:]).rstrip()
        if act not in labels or not text or re.search(r"\{[^{}]*\|", text):
            raise ValueError(f"<{act}> is an unknown tag, or its clause is empty or has a broken mark.")
        found.append(Part(act, tool, text, marks))
    return found


def _add_parameter(tool: Tool, line: str) -> None:
    if not (match := PARAMETER.fullmatch(line)) or not (match[3] in TYPES or "|" in match[3]):
        raise ValueError("A parameter is `name[?] type[ = default][: description]`.")
    name, optional, kind, many, default, description = match.groups()
    options = kind.split("|")
    schema: dict[str, Any] = {"type": TYPES[kind]} if kind in TYPES else {"type": "string", "enum": options}
    if all(option.isdigit() for option in options):
        schema = {"type": "integer", "enum": [*map(int, options)]}
    tool.parameters[name] = schema
    schema = {"type": "array", "items": schema} if many else schema
    schema |= {"description": description} if description else {}
    schema |= {"default": default.strip("'\"")} if default is not None else {}
    *path, last = name.split(".")
    owner = tool.schema
    for step in path:
        if not optional and step not in owner.setdefault("required", []):
            owner["required"].append(step)
        owner = owner["properties"].setdefault(step, {"type": "object", "properties": {}})
    owner["properties"][last] = schema
    owner.setdefault("required", []).extend([] if optional else [last])


def _add_example(domain: Domain, line: str) -> None:
    turns = [parts(turn, ACTS) for turn in line.split(" // ")]
    clauses = [part for turn in turns for part in turn]
    if unknown := {part.tool for part in clauses if part.tool} - domain.tools.keys():
        raise ValueError(f"The domain has no tool {unknown.pop()}.")
    used = [domain.tools[part.tool] for part in clauses if part.tool]
    for mark in (mark for part in clauses for mark in part.marks):
        schemas = [tool.parameters[mark.parameter] for tool in used if mark.parameter in tool.parameters]
        if not schemas:
            raise ValueError(f"No tool of this example has a parameter {mark.parameter}.")
        options = [str(option).lower() for schema in schemas for option in schema.get("enum", ())]
        if all("enum" in s for s in schemas) and mark.value and mark.value.lower() not in [*options, "@"]:
            raise ValueError(f"{mark.value} is not an option of {mark.parameter}.")
    domain.examples.append(turns)


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if line.strip():
            yield f"{path.name}:{number}", line.rstrip()


def domains(path: Path) -> list[Domain]:
    found: list[Domain] = []
    problems = []
    for place, line in _lines(path):
        try:
            if line.startswith("domain "):
                found.append(Domain(line.removeprefix("domain ")))
            elif line.startswith("- "):
                _add_example(found[-1], line[2:])
            elif not (heading := HEADING.fullmatch(line)):
                _add_parameter([*found[-1].tools.values()][-1], line)
            elif heading[1] == "worker":
                found[-1].workers[heading[2]] = heading[3]
            else:
                worker = next(reversed(found[-1].workers), "")
                found[-1].tools[heading[2]] = Tool(heading[1], heading[2], heading[3], worker)
        except (ValueError, IndexError, KeyError) as error:
            problems.append(f"{place}: {error}")
    if problems:
        raise ValueError("\n".join(problems))
    return found


def sentences(path: Path) -> list[Any]:
    """The rows of a file in sentences/, each a list of columns or of tagged parts."""
    if path.name.startswith("paraphrases"):
        return [[side.split(" | ") for side in line.split(" ! ")] for _, line in _lines(path)]
    kind = next(name for name in LABELS if path.name.startswith(name))
    rows: list[Any] = []
    for place, line in _lines(path):
        try:
            rows.append(
                line.split(" | ", COLUMNS[kind] - 1) if kind in COLUMNS else parts(line, LABELS[kind])
            )
            if kind in COLUMNS and (len(rows[-1]) != COLUMNS[kind] or rows[-1][0] not in LABELS[kind]):
                raise ValueError(
                    f"A line has {COLUMNS[kind]} columns, and starts with one of {LABELS[kind]}."
                )
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from None
    return rows


def all_sentences(kind: str) -> list[Any]:
    return [row for path in sorted((FOLDER / "sentences").glob(f"{kind}*")) for row in sentences(path)]


def main() -> None:
    for path in map(Path, sys.argv[1:]):
        try:
            if path.parent.name == "sentences":
                print(f"{path}: {len(sentences(path))} examples")
                continue
            examples = [example for domain in domains(path) for example in domain.examples]
        except ValueError as error:
            print(error)
            continue
        acts = Counter(part.act for example in examples for turn in example for part in turn)
        print(f"{path}: {len(examples)} examples, {dict(acts.most_common())}")


if __name__ == "__main__":
    main()
