"""Writing by extraction: a draft is sentences that it was given, and a critique names what a draft lacks."""

import html
import re
from collections.abc import Sequence

from course_lib.fake.simulator.dialogue import Dialogue
from course_lib.fake.simulator.meaning import covered
from course_lib.fake.simulator.phrases import BACKGROUND, DRAFT, FEEDBACK, HEADINGS, KNOWN, SUMMARISED, quoted
from course_lib.fake.simulator.reporting import in_words
from course_lib.fake.simulator.text import has, listed, sentence, sentences, stems, tokens
from course_lib.fake.simulator.values import numbers

APPROVED, REVISE = "Approved: the draft does what the brief asks.", "Please revise."
NO_MATERIAL = (
    "I have no material to write from, and I invent nothing. Give me the facts, or a tool that finds them."
)
NO_DRAFT = "There is no draft to review."
POINTS = re.compile(
    r"(?i)\b(?:cover|mention|includ|address|explain|discuss|state|say)(?:e|e?s|ing)?\b:? ([^.;?\n]+)"
)
FILLER = stems(
    "write draft summarise summary short brief post blog article paragraph sentence words report make sure"
)
SHORT, USUAL = 4, 8  # Sentences.


def is_critique(text: str) -> bool:
    return text.startswith((APPROVED, REVISE))


def _brief(talk: Dialogue) -> str:
    return f"{HEADINGS.split(talk.request)[0]} {talk.brief.get(BACKGROUND, '')}".strip()


def _limits(brief: str) -> tuple[int | None, int]:
    """The most sentences that a brief allows, if it says, and the most words."""
    stated = {n.unit: int(n.value) for n in numbers(re.sub(r"(?i)\ba (?:single )?(?=sentence)", "1 ", brief))}
    counts = (stated[unit] for unit in ("sentence", "line", "liner", "bullet", "point") if unit in stated)
    return next(counts, None), stated.get("word", 10_000)


def _points(brief: str) -> list[str]:
    """What a brief or a prompt says that the text has to cover."""
    asked = (part for found in POINTS.findall(brief) for part in re.split(r",? (?:and|or) |, ", found))
    return [part.strip(" “”\"'") for part in asked if 0 < len(_topic(part)) < 6]


def _topic(text: str) -> tuple[str, ...]:
    return tuple(stem for stem in stems(text) if stem not in FILLER and stem != "both")


def _lacking(text: str, points: Sequence[str]) -> str:
    return listed(quoted(own) for own in dict.fromkeys(points) if covered(_topic(own), stems(text)) < 0.6)


def material(talk: Dialogue) -> list[str]:
    """Every sentence that it may use, in the order in which they came."""
    found = [talk.brief.get(KNOWN, ""), *(in_words(result) for result in talk.results if result.is_hit)]
    found += [report.finding for report in talk.reports if not is_critique(report.text)]
    given = re.search(r"(?s)(?::\s+|[\"“])(.{40,})", HEADINGS.split(talk.request)[0])
    told = [clause.text for clause in talk.turn if clause.act == "tell" and not POINTS.search(clause.text)]
    found += [given[1].strip('"”')] if given else told if len(" ".join(told).split()) > 12 else []
    stated = [own for own in sentences(talk.system) if not has(r"your?\b", own) and has(r"\d", own)]
    found = (
        found if any(found) else [talk.last_reply, *talk.earlier_facts[::-1]] if talk.last_reply else stated
    )
    lines = (line for text in found for line in sentences(text.replace(NO_MATERIAL, "")) if line[-1] != ":")
    return [
        *dict.fromkeys(
            sentence(re.sub(r"^(?:[-*•]|\d+\.)\s*", "", own)) for own in lines if own.count(" ") > 1
        )
    ]


def extract(lines: Sequence[str], brief: str, wanted: Sequence[str], most: int, words: int) -> str:
    """The best sentence for each point that is wanted, then those that bear most on the brief, in their order."""
    common = {stem for stem in stems(brief) if sum(stem in stems(line) for line in lines) > len(lines) / 2}

    def bearing(line: str, point: str) -> float:
        return round(covered(tuple(stem for stem in _topic(point) if stem not in common), stems(line)), 1)

    best = [(max(lines, key=lambda line: bearing(line, point)), point) for point in wanted]
    needed, chosen = [line for line, point in best if bearing(line, point) > 0.3], list[str]()
    for line in dict.fromkeys(
        [*needed, *sorted(lines, key=lambda line: -covered(_topic(brief), stems(line)) // 0.1)]
    ):
        chosen += [line] * (len(chosen) < most and len(" ".join([*chosen, line]).split()) <= words)
    return " ".join(line for line in lines if line in chosen) or " ".join(lines[0].split()[:words])


def draft(talk: Dialogue) -> str:
    if not (lines := material(talk)):
        return NO_MATERIAL
    reviews = (report.text for report in (*talk.reports, *talk.handoffs) if report.text.startswith(REVISE))
    brief, feedback = _brief(talk), " ".join([talk.feedback, talk.brief.get(FEEDBACK, ""), *reviews]).strip()
    named = re.findall("“([^”]*)”", feedback) or _points(feedback) or [*filter(_topic, [feedback])]
    wanted = [*named, *_points(brief)]
    questions = [clause.bare for clause in talk.turn if clause.act == "ask"]
    most, words = _limits(f"{talk.system} {brief} {feedback}")
    usual = SHORT if has("short|brief|tweet|concise|summar", f"{brief} {talk.system}") else USUAL
    most = most or max(100 if words < 10_000 else usual, len(wanted))
    if has(r"shorte[rn]", brief + feedback) and talk.last_reply:
        most = max(1, len(sentences(talk.last_reply)) // 2)
    absent = _lacking(" ".join(lines), wanted) if feedback else ""
    return extract(
        lines, brief, wanted + questions, most, words
    ) + f" (My material says nothing on {absent}.)" * any(absent)


def objections(brief: str, text: str, prompt: str = "") -> list[str]:
    (most, words), body = _limits(f"{brief} {prompt}"), re.sub(r"\(My material.*", "", text)
    topics = re.findall(r"(?i)\b(?:about|on) ([^.,;?\n]+?)(?: and |[.,;?\n]|$)", POINTS.sub("", brief))[:1]
    rules = " ".join(re.findall(r"(?i)\b(?:must|should|make sure|check that)\b[^.]*", prompt))
    missed = [topic for topic in topics if _topic(topic) and not covered(_topic(topic), stems(body))]
    lacking = _lacking(body, [*_points(brief), *_points(rules), *missed])
    found = [f"The draft does not cover {lacking}."] * any(lacking)
    found += [f"Keep it to {words} words."] * (len(body.split()) > words)
    return found + [f"Keep it to {most} sentences."] * bool(most and len(sentences(body)) > most)


def critique(talk: Dialogue) -> str:
    texts = [report.finding for report in talk.reports if not is_critique(report.text) and report.finding]
    brief, _, given = _brief(talk).partition(": ")
    text = talk.brief.get(DRAFT) or "".join(texts[-1:]) or given or talk.brief.get(KNOWN) or talk.last_reply
    if not text or text == NO_MATERIAL:
        return NO_DRAFT
    found = objections(brief if text == given else _brief(talk), text, talk.system)
    return " ".join([REVISE, *found]) if found else APPROVED


def summary(prompt: str) -> str:
    """For summarisation middleware: the last four requests, with the parts of each result that bear on them."""
    lines, calls, request = list[str](), list[str](), ""
    for kind, body in re.findall(r'(?s)<message type="(\w+)"[^>]*>(.*?)</message>', prompt):
        made = re.findall(r'(?s)<tool_call [^>]*name="([\w-]+)">(.*?)</', body)
        text = html.unescape(body).strip()
        calls += [f"{name}({html.unescape(args)})" for name, args in made]
        short = " ".join(
            (extract(sentences(text), request, (), 2, 50) if tokens(text)[40:] else text).split()
        )
        if kind == "human" and SUMMARISED.search(text):
            lines += [line[0] for line in SUMMARISED.finditer(text)]
        elif kind == "human" and not text.startswith("["):
            lines.append(f"The user said: {(request := ' '.join(text.split()[:80]))}")
        elif kind == "tool" and calls:
            lines.append(f"{calls.pop(0)} returned: {short}")
        elif (
            kind == "ai"
            and text
            and not made
            and (text[-1] == "?" or " returned: " not in "".join(lines[-1:]))
        ):
            lines.append(f"The reply was: {short}")  # Otherwise it only repeats the results.
    starts = [at for at, line in enumerate(lines) if line.startswith("The user said")] or [0]
    return "\n".join(lines[starts[-4:][0] :]) or "Nothing has happened yet."
