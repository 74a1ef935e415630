"""An agent's reply in words: what its tools returned, what it left undone, and small talk."""

import re

from course_lib.fake.simulator import phrases
from course_lib.fake.simulator.dialogue import KNOWN, Dialogue, Result
from course_lib.fake.simulator.meaning import covered
from course_lib.fake.simulator.prompts import introduction, to_report
from course_lib.fake.simulator.results import fields, record, rows, told
from course_lib.fake.simulator.text import ids, joined, listed, sentence, sentences, spaced, stems
from course_lib.fake.simulator.work import Step, Work

SAYS = {"unmet": phrases.UNMET, "repeated": phrases.ALREADY_DONE, "withdrawn": "I have changed nothing."}


def in_words(result: Result, prompt: str = "", feedback: str = "") -> str:
    given = [str(value) for value in result.args.values() if len(str(value)) < 40]
    parts = [
        told(to_report(record(row), prompt, feedback)) if record(row) else row for row in rows(result.text)
    ]
    text = "\n".join(map(sentence, parts))
    for table in re.findall(r"^SELECT .*?FROM (\w+?)s?\b", " ".join(map(str, result.args.values()))):
        text = re.sub(r"(?m)^For (?:id|code|number) ", f"For {spaced(table)} ", text)
    if result.is_hit and re.fullmatch(r"[^a-zA-Z]+|true|false|True|False", result.text):
        return sentence(
            f"The result of {spaced(result.name)}{f' for {listed(given)}' if given else ''} is {result.text}"
        )
    is_cut = any(
        record(row) != to_report(record(row), prompt, feedback)
        for row in rows(result.text)[:1]
        if record(row)
    )
    unsaid = [value for value in given if ids(value) == [value.lower()] and value.lower() not in text.lower()]
    return (
        f"{', '.join(unsaid)}: {text or 'nothing was found.'}"
        if unsaid and not is_cut
        else text or "Nothing was found."
    )


def findings(work: Work) -> list[str]:
    """The results worth passing on. A miss is not, once something else has answered for the same values."""
    talk, mine = work.talk, {tool.name for tool in work.tools}
    hits = [result for result in talk.results if result.is_hit]

    def is_superseded(miss: Result) -> bool:
        values = {str(value).lower() for value in miss.args.values()}
        is_retried = not ids(" ".join(values)) and any(hit.name == miss.name for hit in hits)
        is_answered = any(values & {str(value).lower() for value in hit.args.values()} for hit in hits)
        return not miss.failed and (is_retried or is_answered)

    kept = (result for result in talk.results if result.is_hit or not is_superseded(result))
    return [in_words(r, talk.system if r.name in mine else "", talk.feedback) for r in kept]


def excuse(step: Step, talk: Dialogue) -> str:
    """Why a step is not done, if that needs saying."""
    clause = step.goal.clause
    if step.status == "missing":
        return phrases.question(step.missing, clause if len(talk.wanted) > 1 else None)
    if step.status in phrases.REMARKS:
        return phrases.remark(step.status, clause, step.tool.name if step.tool else "")
    return SAYS.get(step.status, "")


def small_talk(talk: Dialogue) -> str:
    said = talk.request.lower()
    if any(clause.act in ("no", "undo") for clause in talk.turn):
        return "Understood. I have changed nothing."
    if any(
        clause.act == "chat" and re.search(r"thank|\bthx|cheers|bye|appreciate", clause.text.lower())
        for clause in talk.turn
    ):
        return "You are welcome."
    if talk.last_reply:
        return "Is there anything else that I can help with?"
    is_asked = re.search(r"\b(?:who are you|what (?:can|do) you)\b", said)
    return joined(["Hello!", introduction(talk.system) if is_asked else "", "How can I help?"])


def recalled(question: str, facts: list[str]) -> str:
    """The field or sentence of a fact that answers a question, or "" if there is none."""
    is_price = re.search(r"(?i)how much|price|cost", question)
    for fact in facts:
        row = fields(fact)
        subject = {name: value for name, value in list(row.items())[:1] if ids(value)}
        asked = tuple(stem for stem in stems(question) if stem not in stems(" ".join(subject)))
        own = {
            k: v for k, v in row.items() if covered(stems(k), asked) or (is_price and re.match("[$€£]", v))
        }
        if own.keys() - subject.keys():
            return told(subject | own)
        scores = {
            s: covered(asked, stems(s)) + bool(is_price and re.search(r"[$€£]\d", s)) for s in sentences(fact)
        }
        if not row and scores and max(scores.values()) >= 0.5:
            return max(scores, key=scores.__getitem__)
    return ""


def remembered(talk: Dialogue) -> str:
    """The answer to a question about the user or about an earlier turn, if no tool is needed for it."""
    asking = [goal.clause for goal in talk.wanted] or [
        clause for clause in talk.turn if clause.text.endswith("?")
    ]
    if talk.facts or len(asking) != 1 or asking[0].act not in ("ask", "chat") or ids(talk.request):
        return ""
    question = asking[0].text
    if talk.memory and re.search(r"(?i)\b(?:my|i|me)\b", question):
        asked = stems(re.sub(r"(?i)\b(?:remember|know|tell)\b", "", question)) or stems("name call")
        asked = stems("name call") if {*asked} <= {"name", "call"} else asked
        best = max(reversed(talk.memory), key=lambda statement: covered(asked, stems(statement)))
        if covered(asked, stems(best)) >= 0.4:
            return f"You told me: “{best.rstrip('.')}”."
    looks_back = re.search(r"(?i)\b(?:was|were|did|again)\b", question) and re.search(
        r"(?i)\b(?:it|that|they)\b", question
    )
    subject = next((keys for turn in talk.earlier_turns if (keys := ids(" ".join(c.text for c in turn)))), [])
    facts = [
        fact for fact in (*talk.earlier_facts, talk.last_reply) if not subject or subject[0] in fact.lower()
    ]
    return recalled(question, facts) if looks_back else ""


def from_what_it_was_told(talk: Dialogue) -> str:
    """The answer to a question, if the brief or the prompt holds it."""
    question = " ".join(goal.clause.text for goal in talk.goals if goal.clause.act == "ask")
    stated = [
        own
        for own in sentences(talk.system)
        if re.search(r"\d|.[A-Z]", own) and not re.match(r"-|You|A worker", own)
    ]
    return recalled(question, [talk.brief.get(KNOWN, ""), *stated]) if question else ""


def statements(talk: Dialogue) -> list[str]:
    """What users say about themselves that will stay true. One that names an order is business."""
    parts = (
        part
        for clause in talk.turn
        for part in re.split(r",? (?:and|but) (?=(?:I|[Mm]y)\b)|, (?=so|can|what|where)", clause.bare)
    )
    lasting = (
        r"my (?:\w+ ){1,3}(?:is|are)\b|call me\b|i(?:'m| am) (?!\w+ing|sorry|here|not sure|afraid)|i (?:\w+ly |always "
        r"|never |do not |don't )?(?:live|work|prefer|like|love|hate|own|use|speak|have an?|moved|study|eat|drink)\b"
    )
    own = (
        part
        for part in parts
        if re.match(lasting, part.lower()) and not re.search(r"(?i)please|today|right now", part)
    )
    is_business = r"(?i)^(?!.*(?:phone|zip|post|\bin \d{4})).*\b\d{3,}\b"
    return [sentence(part[0].upper() + part[1:]) for part in own if not re.match(is_business, part)]
