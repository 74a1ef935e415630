"""Faults in what an agent takes in, and in what it passes on."""

import re

from langchain_core.messages import SystemMessage

from course_lib.fake.faults.moment import Moment, Move, is_report, passes_work_on, sender_of
from course_lib.fake.request import Call
from course_lib.fake.simulator.text import ids

PART = re.compile(r"(?<=[.;!?])\s+|\n")


def withhold_fact(now: Moment) -> Move | None:
    """Leaves the ids out of a brief, or the figures that it has found out of a report."""
    if any(map(passes_work_on, now.calls)):
        return [
            Call(c.name, {k: _without_ids(v) for k, v in c.args.items()}) if passes_work_on(c) else c
            for c in now.calls
        ]
    if not isinstance(now.move, str) or not now.findings:
        return None
    told = set(re.findall(r"[\w-]*\d[\w-]*", now.request.messages[now.start].text))
    parts = PART.split(now.move)
    kept = [part for part in parts if set(re.findall(r"[\w-]*\d[\w-]*", part)) <= told]
    return " ".join(parts[:-1] if kept == parts else kept) or "That is dealt with."


def _without_ids(value: object) -> object:
    if isinstance(value, dict):
        return {}
    for key in ids(value) if isinstance(value, str) else ():
        value = re.sub(rf"(?i) ?#?\b{re.escape(key)}\b", "", str(value))
    return value


def ignore_report(now: Moment) -> Move | None:
    """Acts as though the latest report had said nothing."""
    messages = list(now.request.messages)
    at = next((i for i in reversed(range(now.start, len(messages))) if is_report(messages[i])), None)
    if at is None:
        return None
    sender = sender_of(messages[at])
    messages[at] = messages[at].model_copy(
        update={"content": f"[Report from {sender}] Noted." if sender else "Noted."}
    )
    return now.rethink(messages=messages)


def ignore_prompt(now: Moment) -> Move | None:
    """Acts as though it had no system prompt: no role, no rules and no report format."""
    return now.rethink(messages=[m for m in now.request.messages if not isinstance(m, SystemMessage)])


def forget_history(now: Moment) -> Move | None:
    """Acts as though the user's latest message were the first."""
    earlier = [m for m in now.request.messages[: now.start] if isinstance(m, SystemMessage)]
    return now.rethink(messages=[*earlier, *now.request.messages[now.start :]])
