"""What a docstring or a prompt says has to come first: "Always check eligibility before you refund"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from course_lib.fake.simulator.moods import Clause
from course_lib.fake.simulator.skills import ORDERING, Skill, relevance
from course_lib.fake.simulator.words import meaningful, plain, sentences

PATTERNS = (
    r"before (?P<then>[^,]*), (?P<first>.*)",
    r"(?:only )?(?:after|once) (?P<first>[^,]*), (?P<then>.*)",
    r"(?:never|do not|don't) (?P<then>.*)\b(?:before|(?:that|which|if it) (?:is|are) not)\b(?P<first>.*)",
    r"(?:if|when) (?P<then>[^,]*), (?P<first>.*\bfirst\b.*)",
    r"(?P<then>(?!rule|note|important)\w+(?: \w+)?): (?P<first>.*\bfirst)$",
    r"(?P<first>.*\bfirst)\b,? (?:but )?(?:only )?(?:when|for|if|on) (?P<then>.*)",
    r"(?P<then>(?!you\b|we\b).*?)\bneeds? (?P<first>an? .*\bfirst)",
    r"(?P<first>.*)\b(?:before|prior to|then)\b(?P<then>.*)",
    r"(?P<then>.*?)\b(?:after|once|until|requires?|without|unless|prerequisite)\b(?P<first>.*)",
    r"(?:(?P<then>(?:to|for|when) [^,]*), )?(?P<first>.*\bfirst\b(?! (?:names?|class|aid|free|available)).*)",
    r"(?P<then>.*?)\bonly (?:if|when)\b(?P<first>.*)",
    r"only (?P<then>\w+) (?P<first>\w+[ai]ble) .*",
)
EXCEPTION = re.compile(r",? (?:except|but not)\b", re.IGNORECASE)
CONDITIONAL = re.compile(
    r"only if|\b(?:never|not|no)\b.* without|^only \w+ \w+[ai]ble|^(?:never|do not) .* (?:is|are) not"
)
THIS_FIRST = re.compile(r"\b(?:this|it) (?:tool )?(?:first|before)|^(?:use|call|run) before", re.IGNORECASE)
CODE_NAME = re.compile(r"\w_\w")
ANY_CHANGE = {"doing", "acting", "making", "changes"}
NAMES = 0.5  # The relevance at which some words stand for a skill.


@dataclass(frozen=True)
class Rule:
    """The two sides of an instruction. An empty side means the tool being described, or any."""

    first: str
    then: str
    exempt: str = ""


def prerequisites(skill: Skill, skills: Sequence[Skill], prompt: str) -> list[Skill]:
    others = [other for other in skills if other is not skill]
    found = [
        *_from_its_description(skill, others),
        *_from_others(skill, skills),
        *_from_prompt(skill, skills, prompt),
    ]
    return [other for other in dict.fromkeys(found) if other]


def _from_its_description(skill: Skill, others: Sequence[Skill]) -> Iterator[Skill | None]:
    for sentence in sentences(skill.description):
        rule = _rule(sentence)
        is_exact = rule and CODE_NAME.search(rule.first) and not THIS_FIRST.search(sentence)
        if rule and (is_exact or not (skill.reads or skill.is_colleague)):
            yield _comes_first(rule, others)


def _from_others(skill: Skill, skills: Sequence[Skill]) -> Iterator[Skill]:
    """The look-ups that say "call this first"."""
    for other in (other for other in skills if other.reads and not skill.reads and not skill.is_colleague):
        rest = [rival for rival in skills if rival is not other]
        for sentence in sentences(other.description):
            rule = _rule(sentence) if re.search(r"(?i)\b(?:before|first)\b", sentence) else None
            is_about_itself = rule and not CODE_NAME.search(rule.first)
            if rule and is_about_itself and (not rule.then or _named(rule.then, rest) is skill):
                yield other


def _from_prompt(skill: Skill, skills: Sequence[Skill], prompt: str) -> Iterator[Skill | None]:
    for sentence in sentences(prompt):
        orders = ORDERING.search(plain(sentence)) or CONDITIONAL.search(plain(sentence))
        rule = _rule(sentence) if orders and not sentence.startswith("-") else None
        if rule and not (skill.reads and _named(rule.first, skills) is skill):
            first = _comes_first(rule, [other for other in skills if other is not skill])
            if _has_to_wait(skill, rule, [other for other in skills if other is not first]):
                yield first


def _has_to_wait(skill: Skill, rule: Rule, skills: Sequence[Skill]) -> bool:
    if rule.exempt and _named(rule.exempt, [other for other in skills if not other.reads]) is skill:
        return False
    if waiting := _named(rule.then, [other for other in skills if not other.reads] or skills):
        return waiting is skill
    return not skill.reads and all(word.low in ANY_CHANGE for word in meaningful(rule.then))


def _rule(sentence: str) -> Rule | None:
    rule, *exempt = EXCEPTION.split(sentence.rstrip("."), maxsplit=1)
    for pattern in PATTERNS:
        if found := re.match(pattern, rule, re.IGNORECASE):
            return Rule(found["first"], (found["then"] or "").strip(), "".join(exempt))
    return None


def _comes_first(rule: Rule, others: Sequence[Skill]) -> Skill | None:
    """A tool that changes something is put first only when it is named exactly."""
    exact = [other for other in others if "_" in other.name and _spells(rule.first, other)]
    return exact[0] if exact else _named(rule.first, [other for other in others if other.reads])


def _spells(text: str, skill: Skill) -> bool:
    return bool(re.search(rf"\b{re.escape(skill.name)}\b", text))


def _named(text: str, skills: Sequence[Skill]) -> Skill | None:
    """The skill that a stretch of an instruction is about."""
    for skill in sorted(skills, key=lambda skill: -len(skill.name)):
        if _spells(text, skill) and ("_" in skill.name or not text.islower()):
            return skill
    clause = Clause(text.replace("_", " "), "do")
    best = max(skills, key=lambda skill: relevance(clause, skill, skills), default=None)
    return best if best and relevance(clause, best, skills) >= NAMES else None
