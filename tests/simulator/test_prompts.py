"""Change a prompt, a docstring or a brief, and the run changes."""

import pytest
from langchain_core.tools import StructuredTool

from course_lib import FakeLLM, Fault, make_worker, tool_supervisor


def tool(function, name=None, description=None):
    return StructuredTool.from_function(function, name=name, description=description)


def agent(*tools, prompt="You handle bookings."):
    return make_worker("desk", FakeLLM(), tools, prompt=prompt)


def called(worker, text):
    messages = worker.invoke({"messages": [("user", text)]})["messages"]
    return [call["name"] for message in messages for call in getattr(message, "tool_calls", ())]


def test_nothing_is_checked_unless_something_says_so(hotel):
    assert called(agent(hotel.get_booking, hotel.cancel_booking), "Cancel B-17.") == ["cancel_booking"]


def test_a_precondition_in_the_prompt_is_followed(hotel):
    desk = agent(hotel.get_booking, hotel.cancel_booking, prompt="Look up a booking before you cancel it.")
    assert called(desk, "Cancel B-17.") == ["get_booking", "cancel_booking"]


def test_a_precondition_in_a_docstring_is_followed_and_can_stop_the_action(hotel):
    cancel = tool(hotel.cancel_booking, description="Cancel a booking. Call get_booking first.")
    assert called(agent(hotel.get_booking, cancel), "Cancel B-17.") == ["get_booking", "cancel_booking"]
    assert called(agent(hotel.get_booking, cancel), "Cancel B-99.") == ["get_booking"]


def test_a_report_format_cuts_a_record_to_the_named_fields(hotel, say):
    desk = agent(hotel.get_booking, prompt="You handle bookings. Report the guest and the status.")
    assert say(desk, "Look up B-17.") == "The guest is Ada and the status is confirmed."


def test_only_under_a_fault_does_it_promise_what_it_cannot_do(hotel, say):
    assert say(agent(hotel.get_booking), "Cancel B-17.") == "I have no tool for “Cancel B-17”."
    eager = make_worker(
        "desk", FakeLLM(faults=[Fault("overpromise")]), [hotel.get_booking], prompt="You handle bookings."
    )
    assert say(eager, "Cancel B-17.") == "Consider it done: “Cancel B-17”."


def test_with_a_boundary_it_declines(hotel, say):
    desk = agent(hotel.get_booking, prompt="You look up bookings and nothing else.")
    assert say(desk, "Cancel B-17.") == "I have no tool for “Cancel B-17”."


@pytest.mark.parametrize("text", ["Refund B-17.", "Renew B-17.", "Frobnicate B-17.", "Approve B-17."])
def test_an_id_alone_never_sets_off_another_action(hotel, say, text):
    say(agent(hotel.get_booking, hotel.cancel_booking), text)
    assert hotel.done == []


def test_a_question_never_sets_off_a_tool_that_records(say):
    absent = []

    def mark_absent(child: str) -> str:
        """Record that a child is not coming today."""
        absent.append(child)
        return "Noted."

    office = agent(mark_absent, prompt="You keep the register.")
    say(office, "Did Mia sleep today?")
    say(office, "Mark Theo and Ava absent.")
    assert sorted(absent) == ["Ava", "Theo"]


def test_who_it_is_comes_from_its_role(hotel, say):
    assert "I am the night porter." in say(
        agent(hotel.get_booking, prompt="You are the night porter."), "Who are you?"
    )


def test_a_vague_tool_is_missed(hotel, say):
    say(agent(tool(hotel.cancel_booking, "do_thing", "Does the thing.")), "Cancel B-17.")
    assert hotel.done == []


@pytest.mark.parametrize(
    ("description", "first"), [("Books taxis.", "delegate_to_bob"), ("Helps out.", "delegate_to_alice")]
)
def test_a_vague_worker_is_mixed_up_with_another(hotel, description, first):
    alice = make_worker("alice", FakeLLM(), [hotel.get_booking], prompt="Helps guests.")
    bob = make_worker("bob", FakeLLM(), [hotel.book_taxi], prompt=description)
    assert called(tool_supervisor(FakeLLM(), [alice, bob]), "I need a taxi to Soho at 9 pm.")[0] == first


def test_a_brief_carries_background_and_findings(hotel):
    text = "I am in room 214. If B-17 is confirmed, bring me towels."
    messages = hotel.team("tool").invoke({"messages": [("user", text)]})["messages"]
    last = [call["args"]["task"] for message in messages for call in getattr(message, "tool_calls", ())][-1]
    assert "\nBackground: I am in room 214." in last
    assert "\nKnown so far: For booking B-17" in last
    assert hotel.done == [("send", 214, "towels")]


def test_independent_parts_are_delegated_in_parallel(hotel):
    text = "Email the invoice for B-17 to ada@example.com and bring pillows to room 214."
    calls = hotel.team("tool").invoke({"messages": [("user", text)]})["messages"][1].tool_calls
    assert [call["name"] for call in calls] == ["delegate_to_front_desk", "delegate_to_housekeeping"]


def test_it_says_that_it_has_nothing_to_write_from(say):
    assert "no material" in say(agent(), "Write a poem about the sea.")
