"""What the manual says the simulator understands, in every pattern."""

import re
from pathlib import Path

import pytest

CANCELLED = [("cancel", "B-17")]
# A request, what it should change, and what the reply should mention.
EXAMPLES = [
    ("Cancel booking B-17.", CANCELLED, ""),
    ("How much is B-17?", [], "$240"),
    ("hey can u cancle b-17 pls", CANCELLED, ""),
    ("CANCEL B-17 NOW", CANCELLED, ""),
    ("Please call off B-17.", CANCELLED, ""),
    ("Extend B-17 by three nights.", [("extend", "B-17", 3)], ""),
    ("Extend B-17 by a week.", [("extend", "B-17", 7)], ""),
    ("Send the invoice for B-17 to ada@example.com.", [("invoice", "B-17", "ada@example.com")], ""),
    ("Book a taxi to Union Station at 7:30 pm.", [("taxi", "Union Station", "7:30 pm")], ""),
    ("I'm in room 214. Could I get some towels?", [("send", 214, "towels")], ""),
    ("The shower in room 214 is leaking.", [("fault", 214)], ""),
    ("Don't cancel B-17, just tell me its status.", [], "confirmed"),
    ("Cancel B-17, not B-52.", CANCELLED, ""),
    ("Cancel B-17. Actually, never mind.", [], ""),
    ("Has B-17 been cancelled?", [], "confirmed"),
    ("Cancel B-17 and B-52.", [*CANCELLED, ("cancel", "B-52")], ""),
    ("Cancel B-17 and bring pillows to room 214.", [*CANCELLED, ("send", 214, "pillows")], ""),
    ("If B-52 is still pending, cancel it.", [("cancel", "B-52")], ""),
    ("If B-17 is still pending, cancel it.", [], "does not meet your condition"),
    ("Cancel B-17 unless it costs less than $100.", CANCELLED, ""),
    ("If B-17 is pending, extend it by 1 night, otherwise by 2 nights.", [("extend", "B-17", 2)], ""),
    ("I'd be grateful if you would cancel B-17.", CANCELLED, ""),
    ("Give B-17 a two-week extension.", [("extend", "B-17", 14)], ""),
    ("Cancel B-17, but not if it is confirmed.", [], "does not meet your condition"),
    ("Don't suppose you could cancel B-17?", CANCELLED, ""),
    ("On no account cancel B-17.", [], ""),
    ("I might cancel B-17 later.", [], ""),
    ("Before I cancel B-17, what is its price?", [], "$240"),
    ("Please cancel my booking.", [], "Which booking do you mean?"),
    ("Good morning!", [], "Hello!"),
]


@pytest.mark.parametrize(("text", "done", "mention"), EXAMPLES, ids=[text for text, *_ in EXAMPLES])
def test_a_request_ends_in_the_right_state(hotel, pattern, say, text, done, mention):
    assert mention in say(hotel.team(pattern), text)
    assert sorted(hotel.done) == done


def test_every_example_in_the_manual_is_tested():
    manual = (Path(__file__).parents[2] / "docs" / "simulator.md").read_text(encoding="utf-8")
    table = manual.partition("## What it understands")[2].partition("\n## ")[0]
    shown = re.findall(r"(?m)^\|[^|]*\| `([^`]*)` \|", table)
    assert shown
    assert set(shown) <= {text for text, *_ in EXAMPLES}
