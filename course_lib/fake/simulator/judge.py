"""Judging a report against its task, and checking an answer against the results that it rests on."""

import re
from itertools import pairwise

from course_lib.fake.simulator import phrases, writer
from course_lib.fake.simulator.clauses import clauses
from course_lib.fake.simulator.dialogue import HEADINGS
from course_lib.fake.simulator.meaning import covered, mentions
from course_lib.fake.simulator.results import fields, outcome
from course_lib.fake.simulator.text import NEGATIONS, ids, listed, sentences, stems, tokens
from course_lib.fake.simulator.values import MOMENT, numbers

JUDGED = {"task": "task|request|question|brief|input", "report": "report|output|answer|response|reply|draft"}
CHECKED = {
    "question": "question|request",
    "results": "result|evidence|source",
    "answer": "answer|reply|response",
}
CRITERION = re.compile(
    r"(?i)\b(?:must|should|ha(?:s|ve) to|needs? to|only (?:if|when)|unless|approve\b.*? if|check that|whether)\b"
    r"(?:(?! not\b| never\b)[^.]){0,30}? "
    r"(?:give|include|state|mention|contain|name|cite|report|quote|show|ha[sv]e?)s? ([^.;]+)"
)
ASKED_FOR = re.compile(
    r"(?i)\b(?:what (?:is|are|was)|what's|(?:tell|give|show) me|report|state) ((?:the|its) .+)"
)
# Qualities, which comparing words cannot judge.
ABSTRACT = stems(
    "answer task request question information facts details results outcome reason tone summary reply"
)
PRICE = re.compile(r"(?i)\b(?:how much|price|costs?|amount|total|balance|fee|fare)\b")
NO_CLAIM = re.compile(
    r"(?i)(?:sorry,? )?(?:i|we) (?:could not|cannot|do not|have no|am unable|have changed nothing)|.*\?$"
)


def blocks(text: str, names: dict[str, str]) -> tuple[dict[str, str], str]:
    """The parts of a prompt that are in tags or after labels, such as "Task:", and the text around them."""
    found = {}
    for part, name in names.items():
        # The opening tag nearest to the closing one, since the instructions may mention it too.
        if match := re.search(rf"(?is)<((?:\w+_)?(?:{name})s?)>((?:(?!<\1>).)*)</\1>", text):
            found[part], text = match[2].strip(), f"{text[: match.start()]}\n{text[match.end() :]}"
    labels = "|".join(f"(?P<{part}>{name})" for part, name in names.items() if part not in found)
    marks = {
        m.lastgroup: m
        for m in reversed([*re.finditer(rf"(?i)(?:\w+'s )?\b(?:{labels or '(?!)'})s?\**:\**", text)])
    }
    order = sorted(marks.values(), key=lambda mark: mark.start())
    closing = (
        re.search(r"(?im)^(?:approve|reject|criteri|the \w+ (?:must|should))", text[order[-1].end() :])
        if order
        else None
    )
    ends = [*(mark.start() for mark in order), order[-1].end() + closing.start() if closing else len(text)]
    found |= {
        str(mark.lastgroup): text[mark.end() : end].strip() for mark, end in zip(order, ends[1:], strict=True)
    }
    return found, f"{text[: ends[0]]}\n{text[ends[-1] :]}"


def objection(task: str, report: str, instructions: str) -> str:
    """What is wrong with a report, or "" if nothing plainly is."""
    task, found = HEADINGS.split(task)[0], phrases.substance(report)
    if not re.search(r"\w", report) or "reported nothing" in report:
        return "The report is empty. Say what was found or done."
    has_news = any(
        token.low not in task.lower() for token in tokens(found) if token.is_id or token.low[0].isdigit()
    )
    promises = [own for own in sentences(found) if len(own.split()) > 2] or [found]
    if (phrases.PATTERNS["promised"].search(report) and not found) or (
        found and not has_news and {*map(outcome, promises)} == {"promise"}
    ):
        return "The report only makes a promise. Say what was done, or why it cannot be."
    if not found or outcome(found) not in ("hit", "promise") or phrases.UNMET in found:
        return ""  # It says plainly why it cannot.
    live = [
        c for c in clauses(task) if c.act in ("ask", "order", "write") and not phrases.remarks_on(c, report)
    ]
    if any(clause.act == "write" for clause in live):
        return " ".join(writer.objections(task, found, instructions))
    asked = " ".join(clause.text for clause in live if clause.act == "ask")
    required = [
        *(
            ["price" if re.search(r"(?i)price|cost|much (?:is|was|did)", asked) else "amount"]
            if PRICE.search(asked)
            else []
        )
    ]
    required += ["status"] if re.search(r"(?i)\bstatus|where is", asked) and ids(asked) else []
    # Only a record shows for certain that a field is absent, since prose may put it in other words.
    lists = [*(ASKED_FOR.findall(asked) if fields(found) else ()), *CRITERION.findall(instructions)]
    for item in (
        item
        for own in lists
        if not re.search(r"\b(?:or|if|any)\b", own)
        for item in re.split(",? and |, ", own)
    ):
        item = re.sub(
            r"(?i)^(?:both )?(?:the|an?|its|their) | (?:of|for|on|in) .*|[?.!]", "", item.strip()
        ).lower()
        is_covered = PRICE.search(item) and any(map(PRICE.search, required))
        required += (
            [item] if 0 < len(stems(item)) < 4 and not {*stems(item)} & {*ABSTRACT} and not is_covered else []
        )
    lacking = [f"the {item}" for item in required if not _gives(found, item, task)]
    keys = [
        t.text for clause in live for t in tokens(clause.text) if t.low in ids(clause.text) and len(t.low) > 3
    ]
    lacking += [f"the id {key}" for key in keys if key.lower() not in found.lower()]
    return f"The report does not give {listed(dict.fromkeys(lacking), 'or')}." if lacking else ""


def _gives(report: str, item: str, task: str) -> bool:
    if PRICE.search(item):
        return any(tokens(report)[n.first].low not in ids(task) for n in numbers(report)) or "free" in report
    if key := re.fullmatch(r"(.*?) ?\b(?:number|id|code|reference)", item):
        return bool({*ids(report)} - (set() if not key[1] or mentions(task, key[1]) else {*ids(task)}))
    if item == "status" and len(fields(report)) < 2:  # Prose may give one in any words.
        return any(len(own.split()) > 2 and not re.search(r"[$€£]", own) for own in sentences(report))
    is_named = (
        not fields(report) and re.search(r"name|item|product|title", item) and re.search(r"\w [A-Z]", report)
    )
    return mentions(report, item) or bool(
        is_named or (re.search(r"date|time|day", item) and MOMENT.search(report))
    )


def unsupported(question: str, results: str, answer: str) -> list[str]:
    """The sentences of an answer with a figure, an id, a name or a state that the results lack or deny."""
    rows, found, keys = re.sub(r"\},\s*\{", "}\n{", results).splitlines(), [], list[str]()
    for sentence in sentences(phrases.substance(answer)):
        for claim in (
            [] if NO_CLAIM.match(sentence) else re.split(r",? (?:and|but|while) (?=\w*\d)", sentence)
        ):
            own = [key for key in ids(claim) if any(key in ids(row)[:1] for row in rows)]
            keys = own or (keys if re.match(r"(?i)it|the[yi]", claim) else [])
            evidence = "\n".join(row for row in rows if not (keys and ids(row)) or {*keys} & {*ids(row)})
            found += [] if _is_supported(claim, evidence, question) else [sentence]
    return list(dict.fromkeys(found))


def _is_supported(claim: str, evidence: str, question: str) -> bool:
    """The question vouches for what the user named, but not for an amount of money."""
    words, known = tokens(claim), f"{evidence}\n{question}".replace("_", " ")
    for first, _, value, _ in numbers(claim):
        is_money = words[first - 1].low in "$€£"
        if words[first].low not in ("one", "a", "an") and value not in [
            n.value for n in numbers(evidence if is_money else known)
        ]:
            return False
    inner = [
        t for before, t in pairwise(words) if t.is_word and t.text.istitle() and before.low not in ".!?:"
    ]
    names = [*inner, *(token for token in words if token.is_id or MOMENT.fullmatch(token.text))]
    if any(token.low not in known.lower() for token in names):
        return False
    state = re.search(
        r"(?i)\b(?:is|are|was|were|been) (?:not |now |still )*(\w+ed|free|lost|in \w+|available|eligible)\b",
        claim,
    )
    if not state or phrases.wording(claim) in phrases.wording(evidence):
        return True
    said = [own for own in re.split(r"[;.\n]", evidence) if covered(stems(state[1]), stems(own), 0.8)]
    is_denied = any(token.low in NEGATIONS for token in words)
    return is_denied in ([any(t.low in (*NEGATIONS, "false") for t in tokens(own)) for own in said] or [True])
