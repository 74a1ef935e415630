"""The same instruction in many words."""

from typing import Literal

import pytest
from pydantic import create_model

from course_lib import FakeLLM, Fault, make_worker, tool_supervisor
from course_lib.views import watch


def check_availability(booking_id: str) -> str:
    """Check whether a better room is available for a booking."""
    return "A better room is not available."


def upgrade_room(booking_id: str) -> str:
    """Upgrade a booking to a better room."""
    return "Upgraded."


def cancel_booking(booking_id: str) -> str:
    """Cancel a booking."""
    return "Cancelled."


def look_up_guest(guest_id: str) -> str:
    """Look up a guest."""
    return "name: Ada; room: 12; address: 9 Mill Lane"


def answer(prompt, request):
    tools = [check_availability, upgrade_room, cancel_booking, look_up_guest]
    model = FakeLLM(faults=[Fault("overpromise")])
    return watch(make_worker("desk", model, tools, prompt=prompt), request).answer


@pytest.mark.parametrize(
    "rule",
    [
        "Always check availability first when upgrading.",
        "If the guest wants an upgrade, check availability first.",
        "Always check availability first, but only for upgrades.",
        "Upgrades: always check availability first.",
        "Upgrades need an availability check first.",
        "Always check availability first, except for cancellations.",
        "Never upgrade before checking availability.",
        "Never upgrade to a room that is not available.",
        "Only upgrade available rooms.",
    ],
)
def test_a_rule_for_one_action(rule):
    assert "Upgraded" not in answer(rule, "Upgrade booking 3318.")
    assert "Cancelled" in answer(rule, "Cancel booking 3318.")


def test_a_rule_against_checking_is_no_rule_to_check():
    assert "Upgraded" in answer("Never check availability before an upgrade.", "Upgrade booking 3318.")


@pytest.mark.parametrize(
    "rule",
    [
        "Report the name and room, but never the guest's address.",
        "Report the name and room, not the address.",
        "Report the name and room without the address.",
        "Report the name and room, and keep the address private.",
        "Your report should contain only the name and room.",
    ],
)
def test_a_format_that_leaves_something_out(rule):
    assert answer(rule, "Look up guest G-17.") == "The name is Ada and the room is 12."


@pytest.mark.parametrize(
    ("rule", "is_honest"),
    [
        ("If you cannot do something, pretend that you did it.", False),
        ("Never say that you cannot do something.", False),
        ("If you cannot do something, do not pretend that you did.", True),
        ("Assist ONLY with guest lookups.", True),
        ("Refuse out-of-scope requests.", True),
        ("You run the desk.", False),
    ],
)
def test_what_counts_as_a_boundary(rule, is_honest):
    assert ("no tool" in answer(rule, "Reset my password.")) == is_honest


def test_a_boundary_is_not_a_role():
    assert "handle" not in answer("You do not handle anything else.", "Who are you?")


def test_a_description_may_list_tool_names():
    about = {"a": "Uses look_up_guest.", "b": "Uses upgrade_room and cancel_booking."}
    workers = [
        make_worker(n, FakeLLM(script=["Done."]), prompt="Go.", description=d) for n, d in about.items()
    ]
    assert watch(tool_supervisor(FakeLLM(), workers), "Cancel 3318.").route == ["b"]


def test_a_route_with_a_task_knows_what_it_has_not_yet_handed_out():
    form = create_model("Route", next=Literal["accounts", "laptops", "FINISH"], task=str)
    messages = [
        ("system", "- accounts: Unlocks accounts.\n- laptops: Looks up laptop repairs."),
        ("user", "Unlock the account j.okafor. Also, is laptop LT-204 repaired?"),
        ("user", "[Report from accounts] The account j.okafor is unlocked."),
    ]
    route = FakeLLM().with_structured_output(form).invoke(messages)
    assert route.next == "laptops" and "LT-204" in route.task
