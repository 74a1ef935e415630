"""What the simulator can see in its messages: the request, what has been tried, and what came of it."""

import json
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from course_lib.fake.simulator import phrases
from course_lib.fake.simulator.clauses import Clause, clauses
from course_lib.fake.simulator.goals import WANTS, Goal, Turn, goals_of, resolved
from course_lib.fake.simulator.languages import in_english
from course_lib.fake.simulator.results import outcome
from course_lib.fake.simulator.text import ids, respelled
from course_lib.fake.simulator.tools import DELEGATE, HANDOFF

SIGNED = re.compile(r"\[(?:Report from )?([\w-]+)\]:?\s*|Report from ([\w-]+):\s*")
HANDOFF_PARAMETERS = {"reason", "context", "task", "task_description", "message", "note", "summary"}
# The parts of a brief after its task.
AGREED, CORRECTION, DONE, BACKGROUND, KNOWN = (
    "Go ahead with:",
    "Correction:",
    "Already done:",
    "Background:",
    "Known so far:",
)
DRAFT, FEEDBACK = "Draft:", "Feedback:"
HEADINGS = re.compile(
    rf"(?:^|\n)({'|'.join((AGREED, CORRECTION, DONE, BACKGROUND, KNOWN, DRAFT, FEEDBACK))})"
)
# A line of a summary that the simulator wrote.
SUMMARISED = re.compile(
    r"(?m)^(?:The user said: (.*)|([\w-]+)\((\{.*?\})\) returned: (.*)|The reply was: (.*))"
)
LONGEST_REQUEST, MOST_CLAUSES, LONGEST_MESSAGE = 4000, 24, 16_000
EARLIER_TURNS, EARLIER_FACTS = 6, 24


@dataclass(frozen=True)
class Result:
    """A tool call and its result."""

    name: str
    args: dict[str, Any]
    text: str
    failed: bool = False

    @property
    def is_hit(self) -> bool:
        return not self.failed and outcome(self.text) != "miss"

    @property
    def in_full(self) -> str:
        """With the ids that it is about, which a tool need not repeat."""
        unsaid = [key for key in ids(" ".join(map(str, self.args.values()))) if key not in self.text.lower()]
        return f"{' '.join(unsaid)}: {self.text}" if unsaid else self.text


@dataclass(frozen=True)
class Report:
    """What a colleague said, or the reason that it gave for a handoff."""

    worker: str
    text: str
    task: str | None = None  # None when it saw the whole conversation.

    @property
    def finding(self) -> str:
        """What it found or did, if anything."""
        text = phrases.substance(self.text)
        return "" if "reported nothing" in text or outcome(text) in ("miss", "beyond") else text

    def settles(self, clause: Clause) -> bool:
        return bool(self.finding) and not phrases.remarks_on(clause, self.text)


@dataclass
class Dialogue:
    system: str = ""
    request: str = ""  # As it was typed.
    turn: Turn = ()
    brief: dict[str, str] = field(default_factory=dict)  # By heading.
    results: list[Result] = field(default_factory=list)
    reports: list[Report] = field(default_factory=list)
    handoffs: list[Report] = field(default_factory=list)
    visited: list[str] = field(default_factory=list)  # Who has held the conversation in this turn.
    feedback: str = ""  # On replies of this turn that were sent back.
    reply: str = ""  # The latest in this turn.
    last_reply: str = ""  # To the turn before.
    note: str = ""  # What a router or a planner adds to the request.
    memory: list[str] = field(default_factory=list)  # What the user has said in other conversations.
    earlier_turns: list[Turn] = field(default_factory=list)  # The latest first, like earlier_facts.
    earlier_facts: list[str] = field(default_factory=list)
    is_cut: bool = False

    @property
    def goals(self) -> list[Goal]:
        past = [*clauses(self.brief.get(BACKGROUND, "")), *(c for turn in self.earlier_turns for c in turn)]
        return goals_of(self.turn, tuple(c.text for c in past if c.act != "chat")[:MOST_CLAUSES])

    @property
    def wanted(self) -> list[Goal]:
        """The goals that ask for something, or else the remarks."""
        return [goal for goal in self.goals if not goal.is_remark] or self.goals

    @property
    def facts(self) -> list[str]:
        """What has been found in this turn."""
        found = [self.brief.get(KNOWN, ""), *(report.finding for report in self.reports)]
        return [*filter(None, found), *(result.in_full for result in self.results if result.is_hit)]


def peer_of(tool_name: str, parameters: Any) -> str | None:
    """Who a tool hands off to. `transfer_to_savings(amount)` moves money, not the conversation."""
    match = HANDOFF.fullmatch(tool_name)
    return (
        match[1]
        if match and (tool_name.startswith("hand") or set(parameters) <= HANDOFF_PARAMETERS)
        else None
    )


def read(messages: Sequence[BaseMessage], colleagues: Container[str] = ()) -> Dialogue:
    """`colleagues` holds their names, and those of the tools that they are called by."""
    system = "\n".join(message.text for message in messages if isinstance(message, SystemMessage))
    talk, calls = Dialogue(system[:LONGEST_MESSAGE]), dict[str | None, Any]()
    for message in messages:
        text = message.text[:LONGEST_MESSAGE].strip()
        if isinstance(message, HumanMessage):
            talk = _after_human(talk, message, text, colleagues)
        elif isinstance(message, AIMessage):
            calls |= {call["id"]: (message.name or "", call) for call in message.tool_calls}
            is_handoff = any(peer_of(call["name"], call["args"]) for call in message.tool_calls)
            if text and (is_handoff or not message.tool_calls):
                talk.reply = text
                talk.reports += [Report(message.name, text)] if message.name else []
        elif isinstance(message, ToolMessage) and message.tool_call_id in calls:
            sender, call = calls[message.tool_call_id]
            # Approval middleware puts a note before the result of a call that a person has edited.
            text = text.partition("\n\nTool response:")[2].strip() or text
            _add_result(
                talk, sender, Result(call["name"], call["args"], text, message.status == "error"), colleagues
            )
        talk.is_cut |= len(message.text) > LONGEST_MESSAGE
    talk.is_cut |= len(system) > LONGEST_MESSAGE
    return talk


def _add_result(talk: Dialogue, sender: str, result: Result, colleagues: Container[str]) -> None:
    given = " ".join(value for value in result.args.values() if isinstance(value, str))
    if (delegated := DELEGATE.fullmatch(result.name)) or result.name in colleagues:
        talk.reports.append(Report(delegated[1] if delegated else result.name, result.text, given))
    elif peer := peer_of(result.name, result.args):
        talk.visited += [] if result.failed else [sender, peer]
        talk.handoffs += [] if result.failed else [Report(sender, given)]
    elif not result.name.startswith("transfer_back_to_"):
        talk.results.append(result)


def _after_human(talk: Dialogue, message: HumanMessage, text: str, colleagues: Container[str]) -> Dialogue:
    """Briefings, feedback, reports and summaries arrive as human messages too."""
    signed, name = SIGNED.match(text), message.name or ""
    sender = (signed[1] or signed[2]) if signed else name if name in colleagues or "_" in name else None
    body = text[signed.end() :] if signed else text
    if message.additional_kwargs.get("lc_source") == "summarization":
        return _after_summary(talk, text, colleagues)
    if sender == "Briefing":
        notes = body.partition("Shared notes:")[2].strip()
        if not talk.request and (request := re.search(r"The user's request: (.*)", body)):
            talk = _next_turn(talk, f"{request[1]}\n{KNOWN} {notes if notes.strip('{}') else ''}")
        talk.earlier_facts += [notes] if notes.strip("{}") else []
    elif sender == "Memory":
        talk.memory = text.splitlines()[1:]
    elif sender == "Note":
        talk.note = body
    elif sender == "Feedback":
        talk.feedback += f" {body}"
        talk.reports = [report for report in talk.reports if report.text != talk.reply or report.task]
    elif sender and talk.request:
        talk.reports.append(Report(sender, body))
    else:
        return _next_turn(talk, text)
    return talk


def _after_summary(talk: Dialogue, text: str, colleagues: Container[str]) -> Dialogue:
    """It goes through its own summary as through the messages. Another model's is only a source of facts."""
    for said, name, args, result, reply in SUMMARISED.findall(text):
        if said:
            talk = _next_turn(talk, said)
        elif name:
            _add_result(talk, "", Result(name, _arguments(args), result), colleagues)
        talk.reply = reply or talk.reply
    talk.earlier_facts += [] if SUMMARISED.search(text) else [text.partition("\n")[2].strip()]
    return talk


def _arguments(text: str) -> dict[str, Any]:
    try:
        return dict(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def _next_turn(old: Dialogue, text: str) -> Dialogue:
    task, *parts = HEADINGS.split(text)
    brief = {heading: body.strip() for heading, body in zip(parts[::2], parts[1::2], strict=True)}
    # What follows a blank line, or a colon at a line's end, is most often material to work on.
    task, _, material = task.partition("\n\n") if len(task) > LONGEST_REQUEST / 4 else (task, "", "")
    brief[KNOWN] = f"{brief.get(KNOWN, '')} {material}".strip()
    said = clauses(respelled(in_english(task[:LONGEST_REQUEST])), "request", "turn" if old.turn else "start")
    is_cut = len(task) > LONGEST_REQUEST or len(said) > MOST_CLAUSES
    turn = resolved(said[:MOST_CLAUSES], old.turn, old.reply)
    turn += tuple(
        Clause(brief[heading], act)
        for heading, act in ((AGREED, "yes"), (CORRECTION, "fix"))
        if heading in brief
    )
    if BACKGROUND in brief:  # Its values and refusals count. Its requests are for others.
        turn += tuple(replace(c, act="tell") for c in clauses(brief[BACKGROUND]) if c.act in ("tell", "fix"))
    return Dialogue(
        old.system,
        text,
        turn,
        brief,
        last_reply=old.reply,
        note=old.note,
        memory=old.memory,
        earlier_turns=[old.turn, *old.earlier_turns][:EARLIER_TURNS],
        earlier_facts=[*reversed(old.facts), *old.earlier_facts][:EARLIER_FACTS],
        is_cut=is_cut,
    )


def is_idle(talk: Dialogue) -> bool:
    """Whether the turn only greets, thanks or refuses."""
    return not any(clause.act in (*WANTS, "tell") for clause in talk.turn)
