"""An agent's reply in words: what its tools returned, what it left undone, what it recalls, and small talk."""

import re
from dataclasses import replace

from course_lib.fake.simulator import phrases
from course_lib.fake.simulator.dialogue import Dialogue
from course_lib.fake.simulator.meaning import covered
from course_lib.fake.simulator.prompts import said, to_report
from course_lib.fake.simulator.results import Result, by_subject, fields, record, rows, told
from course_lib.fake.simulator.text import has, ids, joined, sentence, sentences, spaced, stems
from course_lib.fake.simulator.work import Step, Work

PERSONS = {"you are": "I am", "you're": "I am", "your": "my", "you": "I"}


def in_words(result: Result, prompt: str = "", feedback: str = "") -> str:
    own = [(row, to_report(record(row), prompt, feedback)) for row in rows(result.text)]
    text = "\n".join(told(kept) if kept else sentence(row) if stems(row) else row for row, kept in own)
    for table in re.findall(r"^SELECT .*?FROM (\w+?)s?\b", " ".join(map(str, result.args.values()))):
        text = re.sub(r"(?m)^For (?:id|code|number) ", f"For {spaced(table)} ", text)
    return text if own[0][1] != record(own[0][0]) else replace(result, text=text).fact


def findings(work: Work) -> list[str]:
    """The results worth passing on. A miss is not, once something else has answered for the same values."""
    talk, mine = work.talk, {tool.name for tool in work.tools}

    def supersedes(hit: Result, miss: Result) -> bool:
        values, others = ({str(value).lower() for value in own.args.values()} for own in (miss, hit))
        return hit.is_hit and bool(values & others or (hit.name == miss.name and not ids(" ".join(values))))

    kept = (
        r for r in talk.results if r.is_hit or r.failed or not any(supersedes(o, r) for o in talk.results)
    )
    return [in_words(result, talk.system if result.name in mine else "", talk.feedback) for result in kept]


def excuse(step: Step, talk: Dialogue) -> str:
    """Why a step is not done, if that needs saying."""
    if step.status == "missing":
        return phrases.question(step.missing, step.goal.clause if len(talk.wanted) > 1 else None)
    if step.status in phrases.REMARKS:
        return phrases.remark(step.status, step.goal.clause, step.tool.name if step.tool else "")
    repeated = phrases.REPEATED if phrases.DONE in talk.brief and not talk.results else ""
    return {"unmet": phrases.UNMET, "withdrawn": "I have changed nothing.", "repeated": repeated}.get(
        step.status, ""
    )


def small_talk(talk: Dialogue) -> str:
    """The reply to a turn that asks for nothing. One that names an id was not understood."""
    if any(clause.act in ("no", "undo") for clause in talk.turn):
        return "Understood. I have changed nothing."
    if ids(talk.request) or any(clause.act in ("if", "unless") for clause in talk.turn):
        return phrases.NOT_UNDERSTOOD
    if has("thank|thx|cheers|(?:good)?bye|appreciate", " ".join(clause.text for clause in talk.turn)):
        return "You are welcome."
    is_asked = has("who are you|what (?:can|do) you", talk.request)
    roles = [text for text in said("role", talk.system) if is_asked and text.lower().startswith("you")]
    own = [
        re.sub(rf"(?i)\b(?:{'|'.join(PERSONS)})\b", lambda m: PERSONS[m[0].lower()], text)
        for text in roles[:1]
    ]
    return (
        "Is there anything else that I can help with?"
        if talk.last_reply
        else joined(["Hello!", *own, "How can I help?"])
    )


def recalled(question: str, facts: list[str]) -> str:
    """The field or sentence of a fact that answers a question, or "" if there is none."""
    money = r"[$€£]\d" if has("how much|price|cost|pa(?:y|id)", question) else "(?!)"
    for fact, row in zip(facts, map(fields, facts), strict=True):
        subject = {name: value for name, value in list(row.items())[:1] if ids(value)}
        asked = tuple(
            stem for stem in stems(question) if stem not in stems(f"{[*subject]} remind repeat again")
        )
        own = {
            name: value
            for name, value in row.items()
            if covered(stems(name), asked) or re.match(money, value)
        }
        if own.keys() - subject.keys():
            return told(subject | own)
        scores = {
            line: covered(asked, stems(line)) + bool(re.search(money, line)) for line in sentences(fact)
        }
        if not record(fact) and max(scores.values(), default=0) >= 0.5:
            return max(scores, key=scores.__getitem__)
    return ""


def remembered(talk: Dialogue) -> str:
    """The answer to a question about the user or about an earlier turn, if no tool is needed for it."""
    asking = [goal.clause for goal in talk.wanted] or [clause for clause in talk.turn if "?" in clause.text]
    if talk.facts or len(asking) != 1 or asking[0].act not in ("ask", "chat") or ids(talk.request):
        return ""
    if talk.memory and has(r"(?:my|i|me)\b", question := asking[0].text):
        asked = tuple(stem for stem in stems(question) if stem not in stems("remember know tell name call"))
        scores = {own: covered(asked or stems("name call"), stems(own)) for own in reversed(talk.memory)}
        if max(scores.values()) >= 0.4:
            return f"You told me: “{max(scores, key=scores.__getitem__).rstrip('.')}”."
    keys = [key for turn in (asking, *talk.earlier_turns) for clause in turn for key in ids(clause.text)]
    facts = by_subject([*talk.earlier_facts, talk.last_reply])
    looks_back = has(r"remind|repeat|(?:was|were|did)\b.* (?:it|that|they|one)\b", asking[0].text)
    return (
        recalled(asking[0].text, [f for f in facts if not keys or keys[0] in f.lower()]) if looks_back else ""
    )


def from_what_it_was_told(talk: Dialogue) -> str:
    """The answer to a question, if the brief or the prompt holds it."""
    question = " ".join(goal.clause.text for goal in talk.goals if goal.clause.act == "ask")
    stated = [own for own in sentences(talk.system) if re.match(r"(?!-|You|A worker).+(?:\d|[A-Z])", own)]
    return recalled(question, [talk.brief.get(phrases.KNOWN, ""), *stated]) if question else ""
