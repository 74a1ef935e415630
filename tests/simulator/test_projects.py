"""What people build first, outside the shop."""

from datetime import date

import pytest
from langchain.agents import create_agent
from langchain_core.tools import tool
from pydantic import BaseModel, Field

from course_lib import FakeLLM, command_supervisor, make_worker, swarm, tool_supervisor
from course_lib.fake.simulator.forms import FormError
from course_lib.views import watch

FACTS = (
    "Solid-state batteries replace the liquid electrolyte with a solid one. They store about 50% more energy. "
    "Solid-state batteries are less likely to catch fire. Making them costs three times as much. "
    "The first cars with them are expected in 2028."
)
HEADCOUNTS = """Here are the headcounts in 2024:
1. **Arden**: 67,317 employees.
2. **Birch**: 164,000 employees.
3. **Cedar**: 1,551,000 employees.
4. **Dale**: 14,000 employees.
5. **Elm**: 181,269 employees."""


def web_search(query: str) -> str:
    """Search the web for information."""
    return HEADCOUNTS if "headcount" in query else FACTS


def add(a: float, b: float) -> float:
    """Add two numbers."""
    return a + b


def multiply(a: float, b: float) -> float:
    """Multiply two numbers."""
    return a * b


def divide(a: float, b: float) -> float:
    """Divide a by b."""
    return a / b


def team(pattern, **staff):
    workers = [make_worker(name, FakeLLM(), tools, prompt=prompt) for name, (prompt, *tools) in staff.items()]
    if pattern == "swarm":
        return swarm(workers, entry=workers[0].name)
    return (command_supervisor if pattern == "command" else tool_supervisor)(FakeLLM(), workers)


def newsroom(pattern, critic="You review drafts."):
    researcher = ("You research topics on the web.", web_search)
    return team(pattern, researcher=researcher, writer=("You write blog posts.",), critic=(critic,))


def calls(tools, text, prompt=""):
    return [
        (c["name"], c["args"])
        for c in FakeLLM().bind_tools(tools).invoke([("system", prompt), ("user", text)]).tool_calls
    ]


def test_research_a_draft_and_a_review(pattern):
    trace = watch(newsroom(pattern), "Write a short post about solid-state batteries")
    assert trace.route == ["researcher", "writer", "critic"]
    assert trace.answer.count(".") == 4 and all(part in FACTS for part in trace.answer.split(". "))


@pytest.mark.parametrize("prompt", ["You are a writer. You draft help pages.", "You write posts."])
def test_a_writer_is_known_by_its_prompt(say, prompt):
    writer = make_worker("ada", FakeLLM(), [web_search], prompt=prompt)
    assert say(writer, "Write one sentence about solid-state batteries.") in FACTS


def test_a_revision_adds_what_the_critic_asks_for(pattern):
    critic = "You review drafts. A post must mention the first cars."
    trace = watch(newsroom(pattern, critic), "Write a short post about solid-state batteries")
    assert trace.route == ["researcher", "writer", "critic", "writer"]
    assert "2028" in trace.answer and "revise" not in trace.answer


@pytest.mark.parametrize(
    ("length", "sentences"), [("two sentences", 2), ("one sentence", 1), ("at most 12 words", 1)]
)
def test_a_draft_keeps_to_its_length(say, length, sentences):
    writer = make_worker("writer", FakeLLM(), [web_search], prompt="You write posts.")
    assert say(writer, f"Write {length} about solid-state batteries.").count(".") == sentences


def test_with_no_material_it_says_so(pattern, say):
    staff = team(pattern, writer=("You write blog posts.",), critic=("You review drafts.",))
    assert "no material" in say(staff, "Write a post about volcanoes.")


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("Add 3 and 4, then multiply the result by 10", "70"),
        ("what's (3 + 5) x 12?", "96"),
        ("Divide 144 by 4 and then double it.", "72"),
    ],
)
def test_chained_sums(pattern, say, text, result):
    one = team(pattern, maths=("You do arithmetic.", add, multiply, divide))
    two = team(
        pattern, adder=("You add numbers.", add), scaler=("You multiply and divide.", multiply, divide)
    )
    assert f"is {result}." in say(one, text) and f"is {result}." in say(two, text)


def test_figures_from_a_search_are_added_up(pattern, say):
    staff = team(
        pattern,
        research=("You are a researcher. Do not do any math.", web_search),
        maths=("You are a math expert.", add, multiply),
    )
    assert "1977586" in say(staff, "what's the combined headcount of the five companies in 2024?")


def create_event(title: str, start: str, end: str) -> str:
    """Create a calendar event. Times are in ISO format, as in 2030-01-15T14:00."""
    return f"Created {title}."


def remind(text: str, when: str) -> str:
    """Set a reminder, with `when` as YYYY-MM-DD HH:MM."""
    return "Set."


def book_room(day: date) -> str:
    """Book the meeting room."""
    return "Booked."


@pytest.mark.parametrize(
    ("function", "text", "args"),
    [
        (
            create_event,
            "Schedule a standup from 2026-12-29T09:00 to 2026-12-29T09:30",
            {"start": "2026-12-29T09:00", "end": "2026-12-29T09:30"},
        ),
        (
            create_event,
            "Schedule a team standup for tomorrow at 9am for 30 minutes",
            {"start": "2026-12-29T09:00", "end": "2026-12-29T09:30"},
        ),
        (remind, "Remind me to call Ada on 2027-03-14 at 15:30", {"when": "2027-03-14 15:30"}),
        (book_room, "Book the meeting room for 14 March 2027", {"day": "2027-03-14"}),
    ],
)
def test_dates_take_the_form_that_is_asked_for(function, text, args):
    [(_, given)] = calls([function], text, "Today is 2026-12-28.")
    assert given.items() >= args.items()


def test_with_no_today_it_asks(say):
    answer = say(create_agent(FakeLLM(), [create_event]), "Schedule a team standup for tomorrow at 9am")
    assert answer == "What should the start and end be?"


def test_a_place_with_a_comma_is_one_value():
    def get_weather(location: str) -> str:
        """Get the weather."""

    def change_address(parcel_id: str, address: str) -> str:
        """Change the address of a parcel."""

    assert calls([get_weather], "weather in El Gastor, Andalusia") == [
        ("get_weather", {"location": "El Gastor, Andalusia"})
    ]
    [(_, args)] = calls([change_address], "Change the address of parcel P-204 to 12 Mill Lane, Leeds LS1 4AB")
    assert args["parcel_id"] == "P-204" and args["address"].startswith("12 Mill Lane")


@pytest.mark.parametrize("failed", [0, 1])
def test_files_and_tests(say, failed):
    done = []

    def run_tests() -> str:
        """Run the test suite."""
        return f"passed: 4; failed: {failed}"

    def write_file(path: str, content: str) -> str:
        """Write content to a file."""
        done.append("wrote")
        return "Written."

    def open_ticket(summary: str) -> str:
        """Open a ticket."""
        done.append("ticket")
        return "Opened T-1."

    coder = create_agent(FakeLLM(), [run_tests, write_file, open_ticket])
    assert "“Fix the bug in calc.py" in say(coder, "Fix the bug in calc.py so that the tests pass")
    say(coder, "Run the tests. If they fail, open a ticket.")
    assert done == ["ticket"] * failed


def test_agents_wrapped_by_hand_as_tools(hotel, say):
    desk, taxis = create_agent(FakeLLM(), [hotel.cancel_booking]), create_agent(FakeLLM(), [hotel.book_taxi])

    @tool
    def bookings(request: str) -> str:
        """Ask the bookings agent to look up or cancel a booking."""
        return say(desk, request)

    @tool
    def arrange_transport(request: str) -> str:
        """Arrange taxis, from a request in natural language."""
        return say(taxis, request)

    say(
        create_agent(FakeLLM(), [bookings, arrange_transport]), "Cancel B-17 and book a taxi to Soho at 9 pm."
    )
    assert sorted(hotel.done) == [("cancel", "B-17"), ("taxi", "Soho", "9 pm")]


def test_langgraph_swarms_own_handoffs(hotel, say):
    package = pytest.importorskip("langgraph_swarm")
    agents = [
        create_agent(FakeLLM(), [own, package.create_handoff_tool(agent_name=other)], name=name)
        for name, own, other in [("Alice", hotel.cancel_booking, "Bob"), ("Bob", hotel.book_taxi, "Alice")]
    ]
    staff = package.create_swarm(agents, default_active_agent="Alice").compile()
    assert "no tool" not in say(staff, "Cancel B-17 and book a taxi to Soho at 9 pm.")
    assert hotel.done == [("cancel", "B-17"), ("taxi", "Soho", "9 pm")]


class Dated(BaseModel):
    due: date


class Coded(BaseModel):
    code: str = Field(pattern=r"^[A-Z]{3}\d$")


class Endless(BaseModel):
    name: str
    parent: "Endless"


@pytest.mark.parametrize("form", [Dated, Coded, Endless])
def test_a_form_that_nothing_fills_gets_one_clear_error(form):
    model = FakeLLM()
    with pytest.raises(FormError, match=f"cannot fill in {form.__name__}"):
        make_worker("clerk", model, prompt="Help.", response_format=form).invoke(
            {"messages": [("user", "Hello")]}
        )
    assert len(model.requests) <= 2


class Chores:
    def __init__(self):
        self.done = []

    def list_tasks(self) -> str:
        """List all tasks."""
        return "T-1 Renew passport; T-2 Water the plants; T-3 Pay rent"

    def complete_task(self, task_id: str) -> str:
        """Mark a task as done."""
        self.done.append(task_id)
        return f"{task_id} is done."

    def add_to_shopping_list(self, item: str) -> str:
        """Add an item to the shopping list."""
        self.done.append(item)
        return f"Added {item}."


def test_an_id_is_found_by_whoever_has_the_list(pattern, say):
    chores = Chores()
    editor, reader = ("You complete tasks.", chores.complete_task), ("You list tasks.", chores.list_tasks)
    say(team(pattern, editor=editor, reader=reader), "Mark the passport task as done.")
    assert chores.done == ["T-1"]


def test_two_things_get_two_calls(say):
    chores = Chores()
    say(create_agent(FakeLLM(), [chores.add_to_shopping_list]), "Add leeks and butter to my shopping list.")
    assert sorted(chores.done) == ["butter", "leeks"]


def test_a_name_is_not_used_as_an_email_address(say):
    sent = []

    def find_contact(name: str) -> str:
        """Find a person's email address."""
        return "ada@example.com"

    def send_email(to: str, body: str) -> str:
        """Send an email."""
        sent.append(to)
        return "Sent."

    say(create_agent(FakeLLM(), [find_contact, send_email]), "Email Ada saying that the slides are ready.")
    assert sent == ["ada@example.com"]


def test_today_may_have_its_weekday():
    assert calls([book_room], "Book the meeting room for tomorrow", "Today is Monday 2026-12-28.") == [
        ("book_room", {"day": "2026-12-29"})
    ]


def test_a_change_takes_no_amount_from_a_look_up(say):
    def get_listing(listing_id: str) -> str:
        """Look up a listing and its price."""
        return "listing: L-90; price: 85"

    def change_price(listing_id: str, price: float) -> str:
        """Change the price of a listing."""
        raise AssertionError("No new price was given.")

    agent = create_agent(FakeLLM(), [get_listing, change_price])
    assert say(agent, "Change the price of L-90.").endswith("What should the price be?")


def test_a_list_of_figures_fills_a_series_in_order():
    def solve_quadratic(a: float, b: float, c: float) -> str:
        """Find the roots of a quadratic equation."""

    [(_, args)] = calls([solve_quadratic], "Find the roots of the quadratic with coefficients 3, -7 and 2")
    assert args == {"a": 3, "b": -7, "c": 2}
