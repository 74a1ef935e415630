"""Writing by extraction: a draft is sentences that it was given, and a critique names what a draft lacks."""

import html
import re
from collections.abc import Sequence

from course_lib.fake.simulator import phrases
from course_lib.fake.simulator.dialogue import (
    BACKGROUND,
    DRAFT,
    FEEDBACK,
    HEADINGS,
    KNOWN,
    SUMMARISED,
    Dialogue,
)
from course_lib.fake.simulator.meaning import covered
from course_lib.fake.simulator.reporting import in_words
from course_lib.fake.simulator.text import listed, sentence, sentences, stems, tokens
from course_lib.fake.simulator.values import numbers

APPROVED, REVISE = "Approved: the draft does what the brief asks.", "Please revise."
NO_MATERIAL = (
    "I have no material to write from, and I invent nothing. Give me the facts, or a tool that finds them."
)
NO_DRAFT = "There is no draft to review."
POINTS = re.compile(
    r"(?i)\b(?:cover|mention|includ|address|explain|discuss|stat(?=e\b)|say)(?:e|s|es|ing)?\b:? ([^.;?\n]+)"
)
FILLER = stems(
    "write draft summarise summary short brief post blog article paragraph sentence words report make sure both"
)
SHORT, USUAL = 3, 6  # Sentences.


def is_critique(text: str) -> bool:
    return text.startswith((APPROVED, REVISE))


def brief_of(talk: Dialogue) -> str:
    return f"{HEADINGS.split(talk.request)[0]} {talk.brief.get(BACKGROUND, '')}".strip()


def limits(brief: str) -> tuple[int, int]:
    """The most sentences and words that a brief allows."""
    stated = {number.unit: int(number.value) for number in numbers(brief)}
    count = next((stated[unit] for unit in ("sentence", "line", "bullet", "point") if unit in stated), None)
    is_short = re.search(r"(?i)\b(?:short|brief|tweet|concise|summar)", brief)
    count = count or (1 if re.search(r"(?i)\ba (?:single )?sentence|one-line", brief) else None)
    return count or (100 if "word" in stated else SHORT if is_short else USUAL), stated.get("word", 10_000)


def points(brief: str) -> list[str]:
    """What a brief or a prompt says that the text has to cover."""
    asked = (part for found in POINTS.findall(brief) for part in re.split(r",? (?:and|or) |, ", found))
    return [part.strip(" “”\"'") for part in asked if 0 < len(_topic(part)) < 6]


def _topic(text: str) -> tuple[str, ...]:
    return tuple(stem for stem in stems(text) if stem not in FILLER)


def _covers(text: str, point: str) -> float:
    return covered(_topic(point), stems(text), 0.5)


def material(talk: Dialogue) -> list[str]:
    """Every sentence that it may use, in the order in which they came."""
    found = [talk.brief.get(KNOWN, ""), *(in_words(result) for result in talk.results if result.is_hit)]
    found += [report.finding for report in talk.reports if not is_critique(report.text)]
    given = re.search(r"(?s)(?::\s+|[\"“])(.{40,})", HEADINGS.split(talk.request)[0])
    told = [clause.text for clause in talk.turn if clause.act == "tell" and not POINTS.search(clause.text)]
    found += [given[1].strip('"”')] if given else told if len(" ".join(told).split()) > 12 else []
    if not any(found):
        stated = [
            own
            for own in sentences(talk.system)
            if not re.search(r"(?i)\byour?\b", own) and re.search(r"\d", own)
        ]
        found = [talk.last_reply, *reversed(talk.earlier_facts)] if talk.last_reply else stated
    own = (
        re.sub(r"^(?:[-*•]|\d+\.)\s*", "", line)
        for text in found
        for line in sentences(text.replace(NO_MATERIAL, ""))
    )
    return [
        *dict.fromkeys(sentence(line) for line in own if len(line.split()) > 2 and not line.endswith(":"))
    ]


def extract(lines: Sequence[str], brief: str, wanted: Sequence[str], most: int, words: int) -> str:
    """The best sentence for each point that is wanted, then those that bear most on the brief, in their order."""
    best = [max(lines, key=lambda line: _covers(line, point)) for point in wanted]
    needed = [line for line, point in zip(best, wanted, strict=True) if _covers(line, point) >= 0.6]
    chosen: list[str] = []
    for line in dict.fromkeys([*needed, *sorted(lines, key=lambda line: -round(_covers(line, brief), 1))]):
        if len(chosen) < most and len(" ".join([*chosen, line]).split()) <= words:
            chosen.append(line)
    return " ".join(line for line in lines if line in chosen) or " ".join(lines[0].split()[:words])


def draft(talk: Dialogue) -> str:
    if not (lines := material(talk)):
        return NO_MATERIAL
    brief = brief_of(talk)
    asked = [
        talk.feedback,
        talk.brief.get(FEEDBACK, ""),
        *(r.text for r in (*talk.reports, *talk.handoffs) if r.text.startswith(REVISE)),
    ]
    feedback = " ".join(filter(None, asked))
    wanted = [
        *(re.findall("“([^”]*)”", feedback) or points(feedback) or filter(_topic, [feedback])),
        *points(brief),
    ]
    most, words = map(
        min, zip(limits(f"{brief} {talk.system}"), limits(feedback or brief + talk.system), strict=True)
    )
    most = most if re.search(r"sentence|line", brief + feedback) else max(most, len(wanted))
    if re.search(r"(?i)\bshort(?:er|en)\b", brief + feedback) and talk.last_reply:
        most = max(1, len(sentences(talk.last_reply)) // 2)
    absent = [point for point in wanted if feedback and max(_covers(line, point) for line in lines) < 0.6]
    lack = (
        f" (My material says nothing on {listed(map(phrases.quoted, dict.fromkeys(absent)))}.)"
        if absent
        else ""
    )
    return extract(lines, brief, wanted, most, words) + lack


def objections(brief: str, text: str, prompt: str = "") -> list[str]:
    most, words = limits(f"{brief} {prompt}")
    topic = re.search(r"(?i)\b(?:about|on) ([^.,;?\n]+?)(?: and |[.,;?\n]|$)", POINTS.sub("", brief))
    required = [
        *points(brief),
        *points(" ".join(re.findall(r"(?i)\b(?:must|should|make sure|check that)\b[^.]*", prompt))),
    ]
    body = re.sub(r"\(My material.*", "", text)
    lacking = [point for point in required if _covers(body, point) < 0.6]
    lacking += [topic[1]] if topic and _topic(topic[1]) and not _covers(body, topic[1]) else []
    found = (
        [f"The draft does not cover {listed(map(phrases.quoted, dict.fromkeys(lacking)))}."]
        if lacking
        else []
    )
    found += [f"Keep it to {words} words."] if len(body.split()) > words else []
    is_counted = re.search(r"(?i)sentence|line", f"{brief} {prompt}")
    return found + ([f"Keep it to {most} sentences."] if is_counted and len(sentences(body)) > most else [])


def critique(talk: Dialogue) -> str:
    texts = [report.finding for report in talk.reports if not is_critique(report.text) and report.finding]
    brief, _, given = brief_of(talk).partition(": ")
    text = talk.brief.get(DRAFT) or (
        texts[-1] if texts else given or talk.brief.get(KNOWN) or talk.last_reply
    )
    if not text or text == NO_MATERIAL:
        return NO_DRAFT
    found = objections(brief if text == given else brief_of(talk), text, talk.system)
    return " ".join([REVISE, *found]) if found else APPROVED


def summary(prompt: str) -> str:
    """For summarisation middleware: the latest requests, with the parts of each result that bear on them."""
    lines, calls, request = list[str](), list[str](), ""
    for kind, body in re.findall(r'(?s)<message type="(\w+)"[^>]*>(.*?)</message>', prompt):
        made = re.findall(r'(?s)<tool_call [^>]*name="([\w-]+)">(.*?)</tool_call>', body)
        calls += [f"{name}({html.unescape(args)})" for name, args in made]
        text = html.unescape(body).strip()
        if kind == "human" and SUMMARISED.search(text):
            lines += [line[0] for line in SUMMARISED.finditer(text)]
        elif kind == "human" and not text.startswith("["):
            lines.append(f"The user said: {(request := ' '.join(text.split()[:80]))}")
        elif text and not made and (kind == "ai" or (kind == "tool" and calls)):
            short = text if len(tokens(text)) < 40 else extract(sentences(text), request, (), 2, 50)
            lines.append(
                f"{calls.pop(0) + ' returned' if kind == 'tool' else 'The reply was'}: {' '.join(short.split())}"
            )
    starts = [at for at, line in enumerate(lines) if line.startswith("The user said")]
    # A reply only repeats the results, unless it asks something or there were none.
    kept = [
        line
        for before, line in zip(["", *lines], lines, strict=False)
        if not (line.startswith("The reply") and " returned: " in before) or line.endswith("?")
    ]
    return (
        "\n".join(kept[kept.index(lines[starts[-4:][0]]) if starts else 0 :]) or "Nothing has happened yet."
    )
