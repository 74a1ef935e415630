"""Sums as chains of tool calls: "(3 + 5) x 12", or the total of figures that have been found."""

import ast
import re
from collections import Counter
from collections.abc import Sequence

from course_lib.fake.simulator.text import sentences, stems
from course_lib.fake.simulator.tools import Tool
from course_lib.fake.simulator.values import MOMENT, Number, numbers, plain
from course_lib.fake.simulator.work import Step, Work

SIGNS = {
    "+": "plus",
    "-": "minus",
    "*": "times|multiplied by|x|×",
    "/": "divided by|÷",
    "**": r"to the power of|\^",
}
VERBS = {
    "* 2": "doubl|twice",
    "* 3": "tripl",
    "/ 2": "hal[fv]",
    "*": "multipl|times|product",
    "/": "divid|split|quotient",
}
VERBS |= {"-": "subtract|minus|take|deduct|less", "+": "add|plus|increas"}
NAMES = {
    ast.Add: "add sum plus",
    ast.Sub: "subtract minus",
    ast.Mult: "multiply product",
    ast.Div: "divide",
    ast.Pow: "power",
}
FORMULA = re.compile(
    r"(?<![\w.-])[(\s]*-?\d[\d.]*(?:[\s)]*(?:\*\*|[-+*/])[\s(]*-?\d[\d.]*){1,40}[\s)]*(?![\w-])"
)
OVER_FIGURES = re.compile(
    r"(?i)\b(?:total|sum|combined|altogether|add (?:\w+ ){0,3}(?:up|together)"
    r"|(average|mean)|(difference|how many more))\b"
)


def figures(text: str, facts: Sequence[str]) -> list[float]:
    """The figures that a request wants added up: those in the facts that share the commonest unit."""
    lines = [
        line
        for fact in dict.fromkeys(facts)
        for part in sentences(fact)
        for line in re.split(r"[;,] (?=\D)| and ", part)
    ]
    named = [
        line for line in lines if any(name in line for name in re.findall(r"(?<=[a-z,] )[A-Z][a-z]+", text))
    ]
    found = [
        own[-1]
        for line in dict.fromkeys(named if len(named) > 1 else lines)
        if (own := numbers(re.sub(r"^\d+\.( |$)|\b(?:19|20)\d\d\b", "", line)))
    ]
    unit, count = Counter(number.unit for number in found).most_common(1)[0] if found else ("", 0)
    values = [number.value for number in found if number.unit == unit or count < len(found) - 1 or count < 2]
    is_summed = any(OVER_FIGURES.search(fact) for fact in facts[-1:] if len(found) < 3)
    return values[:40] if OVER_FIGURES.search(text) and len(values) > 1 and not is_summed else []


def formula(text: str, facts: Sequence[str], last: str = "") -> str:
    """The sum that a clause asks for, in signs. `last` is the result so far, which fills a place that is left open."""
    said = re.sub(r"(?<=\d),(?=\d{3})|\$", "", MOMENT.sub("", text))
    for sign, words in SIGNS.items():
        said = re.sub(rf"(?i)(?<=[\d)])\s*(?:{words})\s*(?=[\d(])", f" {sign} ", said)
    if written := FORMULA.search(said):
        return written[0].strip().rstrip(".")
    own = [str(plain(number.value)) for number in numbers(said) if number.value != 0.5 or "half" not in said]
    if found := [str(plain(value)) for value in figures(text, facts)]:
        own = found
    over = OVER_FIGURES.search(text)
    if over and len(own) > 1 and (found or len(re.findall(r"\b(?!(?:19|20)\d\d\b)\d[\d.]*", said)) > 1):
        return f"({' + '.join(own)}) / {len(own)}" if over[1] else (" - " if over[2] else " + ").join(own)
    sign = next((sign for sign, words in VERBS.items() if re.search(rf"(?i)\b(?:{words})", text)), "")
    own = [
        *filter(None, [last] if len(own) < 2 or re.search(r"(?i)\b(?:it|that|result)\b", text) else []),
        *own,
    ]
    if sign in ("-", "/") and re.search(
        r"(?i)\d (?:\w+ )?(?:from|into) (?:\$?\d)|by (?:it|that|the result)", text
    ):
        own.reverse()
    return (
        f"{own[0]} {sign}"
        if own and " " in sign
        else f" {sign} ".join(own)
        if sign and " " not in sign and len(own) > 1
        else ""
    )


def _about(text: str, clauses: Sequence[str]) -> Sequence[Number]:
    """A text's numbers, or those of its sentence about a name that the clauses give."""
    names = re.findall(r"(?<=[a-z,] )[A-Z][a-z]+", " ".join(clauses))
    return numbers(next((own for own in sentences(text) if any(name in own for name in names)), text))


def _does(name: str, operator: type[ast.operator]) -> bool:
    return bool({*stems(name.replace("_", " "))} & {*stems(NAMES.get(operator, ""))})


def work_out(work: Work, step: Step) -> str:
    """The step's status, or "" if it is not a sum that these tools are for."""
    pairs = [
        t for t in work.tools if [p.kind for p in t.parameters if p.required and not p.many] == ["number"] * 2
    ]
    pairs = [tool for tool in pairs if any(_does(tool.title, operator) for operator in NAMES)]
    whole = [
        tool for tool in work.tools if [p.name for p in tool.parameters][:1] in (["expression"], ["expr"])
    ]
    own = {tool.name for tool in (*pairs, *whole)}
    facts = [
        fact
        for fact in work.talk.facts
        if all(r.name not in own or r.in_full != fact for r in work.talk.results)
    ]
    before, clause = work.last, step.goal.clause
    if own and work.is_waiting and not FORMULA.search(clause.text):
        return "calling"
    earlier = [source.text for source in step.goal.sources if source.relation.endswith(("before", "earlier"))]
    so_far = [before.result or "" if before else "", *reversed(facts), *work.talk.earlier_facts[:1], *earlier]
    last = next((found[-1] for text in so_far if (found := _about(text, earlier))), None)
    if (
        not own
        or step.goal.is_remark
        or not (text := formula(clause.text, facts, str(plain(last.value)) if last else ""))
    ):
        is_for_it = (
            own
            and len(own) == len(work.tools)
            and (OVER_FIGURES.search(clause.text) or formula(clause.text, (), "1"))
        )
        return "doubtful" if is_for_it and not step.goal.is_remark else ""

    def called(tool: Tool, *values: object) -> float | None:
        step.tool, result = (
            tool,
            work.run(tool, {p.path[0]: v for p, v in zip(tool.parameters, values, strict=False)}),
        )
        if result and not (result.is_hit and numbers(result.text)):
            raise ArithmeticError
        return plain(numbers(result.text)[-1].value) if result else None

    def value(node: ast.expr) -> float | None:
        if not isinstance(node, ast.BinOp):
            return plain(float(ast.literal_eval(node)))
        left, right, operator = value(node.left), value(node.right), type(node.op)
        if left is None or right is None:
            return None
        # A colleague may have done this step already.
        said = re.findall(
            rf"result of ([\w ]+) for {left} and {right} is (-?[\d.]*\d)", " ".join(work.talk.facts)
        )
        said += [
            (r.name, r.text)
            for r in work.talk.results
            if [*r.args.values()] == [left, right] and r.name not in own
        ]
        if known := [text for name, text in said if _does(name, operator) and numbers(text)]:
            return plain(numbers(known[0])[-1].value)
        return called([tool for tool in pairs if _does(tool.title, operator)][0], left, right)  # noqa: RUF015

    try:
        answer = called(whole[0], text) if whole else value(ast.parse(text, mode="eval").body)
    except ArithmeticError:
        return "done"  # The tool's own error says why.
    except (SyntaxError, ValueError, IndexError):
        return "calling" if work.calls else "doubtful"  # A colleague may have the tool for the next step.
    step.result = None if answer is None else str(answer)
    return "calling" if answer is None else "done"
