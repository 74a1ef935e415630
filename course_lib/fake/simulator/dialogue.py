"""What the simulator can see in its messages: the request, what has been tried, and what came of it."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from course_lib.fake.simulator import phrases
from course_lib.fake.simulator.clauses import Clause, clauses
from course_lib.fake.simulator.goals import Goal, Turn, goals_of, resolved, with_subject
from course_lib.fake.simulator.languages import in_english
from course_lib.fake.simulator.phrases import AGREED, BACKGROUND, CORRECTION, HEADINGS, KNOWN, SUMMARISED
from course_lib.fake.simulator.results import Result, outcome, parsed
from course_lib.fake.simulator.tools import DELEGATE, peer_of

SIGNED = re.compile(r"\[(?:Report from )?([\w-]+)\]:?\s*|Report from ([\w-]+):\s*")
LONGEST_REQUEST, MOST_CLAUSES, LONGEST_MESSAGE, EARLIER_TURNS, EARLIER_FACTS = 4000, 24, 16_000, 6, 24


@dataclass(frozen=True)
class Report:
    """What a colleague said, or the reason that it gave for a handoff."""

    worker: str
    text: str
    task: str | None = None  # None when it saw the whole conversation.
    results: int = 0  # How many tools had returned by then.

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
    note: str = ""  # What a router or a planner adds to the request.
    memory: list[str] = field(default_factory=list)  # What the user has said in other conversations.
    request: str = ""  # As it was typed.
    turn: Turn = ()
    brief: dict[str, str] = field(default_factory=dict)  # By heading.
    results: list[Result] = field(default_factory=list)
    reports: list[Report] = field(default_factory=list)
    handoffs: list[Report] = field(default_factory=list)
    visited: list[str] = field(default_factory=list)  # The sender and the receiver of each handoff.
    feedback: str = ""  # On replies of this turn that were sent back.
    reply: str = ""  # The latest in this turn.
    last_reply: str = ""  # To the turn before.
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
        return [*filter(None, found), *(result.fact for result in self.results if result.is_hit)]


def read(messages: Sequence[BaseMessage], colleagues: Container[str] = ()) -> Dialogue:
    """`colleagues` holds their names, and those of the tools that they are called by."""
    system = "\n".join(message.text for message in messages if isinstance(message, SystemMessage))
    talk, calls = Dialogue(system[:LONGEST_MESSAGE]), dict[str | None, Any]()
    for message in messages:
        text = message.text[:LONGEST_MESSAGE].strip()
        if message.additional_kwargs.get("lc_source") == "summarization":
            talk = _after_summary(talk, text, colleagues)
        elif isinstance(message, HumanMessage):
            talk = _after_human(talk, message.name or "", text, colleagues)
        elif isinstance(message, AIMessage):
            calls |= {
                call["id"]: (message.name or "", call["name"], call["args"]) for call in message.tool_calls
            }
            if text and all(peer_of(call["name"], call["args"]) for call in message.tool_calls):
                talk.reply = text
                talk.reports += [Report(message.name, text)] if message.name else []
        elif isinstance(message, ToolMessage) and message.tool_call_id in calls:
            sender, name, args = calls[message.tool_call_id]
            # Approval middleware puts a note before the result of a call that a person has edited.
            text = text.partition("\n\nTool response:")[2].strip() or text
            _add_result(talk, sender, Result(name, args, text, message.status == "error"), colleagues)
        talk.is_cut |= max(len(message.text), len(system)) > LONGEST_MESSAGE
    return talk


def _add_result(talk: Dialogue, sender: str, result: Result, colleagues: Container[str]) -> None:
    given = " ".join(value for value in result.args.values() if isinstance(value, str))
    if (delegated := DELEGATE.fullmatch(result.name)) or result.name in colleagues:
        talk.reports.append(Report(delegated[1] if delegated else result.name, result.text, given))
    elif (peer := peer_of(result.name, result.args)) and not result.failed:
        sender = sender or "".join(talk.visited[-1:])  # Not every agent signs its messages.
        talk.visited += [sender, peer]
        talk.handoffs.append(Report(sender, given, results=len(talk.results)))
    elif not peer and not result.name.startswith("transfer_back_to_"):
        talk.results.append(result)


def _after_human(talk: Dialogue, name: str, text: str, colleagues: Container[str]) -> Dialogue:
    """Briefings, feedback and reports arrive as human messages too."""
    signed = SIGNED.match(text)
    sender = (signed[1] or signed[2]) if signed else name if name in colleagues or "_" in name else None
    body = text[signed.end() :] if signed else text
    if sender == "Briefing":
        notes = body.partition("Shared notes:")[2].strip().removeprefix("{}")
        if not talk.request and (request := re.search(r"The user's request: (.*)", body)):
            talk = _next_turn(talk, f"{request[1]}\n{KNOWN} {notes}")
        talk.earlier_facts += [notes] * bool(notes)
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
        talk = _next_turn(talk, said) if said else talk
        if name:
            _add_result(talk, "", Result(name, parsed(args) or {}, result), colleagues)
        talk.reply = reply or talk.reply
    talk.earlier_facts += [] if SUMMARISED.search(text) else [text.partition("\n")[2].strip()]
    return talk


def _next_turn(old: Dialogue, text: str) -> Dialogue:
    new, (task, *parts) = Dialogue(old.system, old.note, old.memory, text), HEADINGS.split(text)
    new.last_reply, new.brief = old.reply, dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))
    new.earlier_turns = [old.turn, *old.earlier_turns][:EARLIER_TURNS]
    new.earlier_facts = [*reversed(old.facts), *old.earlier_facts][:EARLIER_FACTS]
    # In a long request, what follows a blank line is most often material to work on.
    task, _, material = task.partition("\n\n") if len(task) > LONGEST_REQUEST / 4 else (task, "", "")
    new.brief[KNOWN] = f"{new.brief.get(KNOWN, '')} {material}".strip()
    said = clauses(in_english(task[:LONGEST_REQUEST]), "turn" if old.turn else "request")
    new.is_cut = len(task) > LONGEST_REQUEST or len(said) > MOST_CLAUSES
    said = tuple(with_subject(clause, new.earlier_turns, new.earlier_facts) for clause in said[:MOST_CLAUSES])
    added = [
        Clause(new.brief[at], act) for at, act in ((AGREED, "yes"), (CORRECTION, "fix")) if at in new.brief
    ]
    # The background's values count. Its requests are for others.
    added += [
        replace(c, act="tell") for c in clauses(new.brief.get(BACKGROUND, "")) if c.act in ("tell", "fix")
    ]
    new.turn = (*resolved(said, old.turn, old.reply), *added)
    return new
