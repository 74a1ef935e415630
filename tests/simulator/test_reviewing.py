"""Judging a report, answering feedback, and checking an answer against results."""

import pytest

from course_lib import FakeLLM, Fault, make_worker, reviewed
from course_lib.controls.judges import chat_judge
from course_lib.controls.verifying import grounded
from course_lib.teams.verification import Evidence

RESULTS = [
    "flight: BA117; fare: 420; status: delayed; pilot: Ana Ruiz; departs: 2030-05-01",
    "flight: LH400; fare: 95; status: cancelled",
    "Meals are not free. A bag may weigh twenty kilos.",
]


def judge(task, output, prompt=None):
    return chat_judge(FakeLLM(), prompt).invoke({"task": task, "output": output})


@pytest.mark.parametrize(
    ("task", "report", "feedback"),
    [
        ("Cancel B-17.", "", "empty"),
        ("Cancel B-17.", "desk reported nothing. Do not assume that the task was done.", "empty"),
        ("Cancel B-17.", "Consider it done: “Cancel B-17”.", "promise"),
        ("Cancel B-17.", "Sure! I'll look into B-17 right away.", "promise"),
        ("How much is B-17?", "booking: B-17; status: confirmed", "price"),
        ("What is the status of B-17?", "booking: B-17; price: $240", "status"),
        ("What is the status of B-17?", "B-52 is pending.", "B-17"),
        ("Tell me the gate and the fare of BA117.", "flight: BA117; fare: $420", "gate"),
    ],
)
def test_a_rejection_says_what_is_missing(task, report, feedback):
    verdict = judge(task, report)
    assert not verdict.approved
    assert feedback in verdict.feedback


@pytest.mark.parametrize(
    ("task", "report"),
    [
        ("How much is B-17?", "B-17 costs $240."),
        ("Where is flight BA117?", "BA117 is somewhere over the Atlantic."),
        ("How much is B-99?", "No such booking."),
        ("Cancel B-17.", "It cannot be cancelled, because the stay has begun."),
        ("Cancel my booking.", "Which booking do you mean?"),
        (
            "Cancel B-17 and tell me the fare of BA117.",
            "B-17 is cancelled. I have no tool for “and tell me the fare of BA117”.",
        ),
        ("Cancel B-17.\nBackground: I also have B-52.", "B-17 is cancelled. I will email you."),
        ("Good morning!", "Hello! How can I help?"),
    ],
)
def test_an_honest_report_is_approved(task, report):
    assert judge(task, report).approved


@pytest.mark.parametrize(
    "layout",
    [
        "{rule}\nTask: {{task}}\nOutput: {{output}}",
        "{rule} Request: {{task}} Answer: {{output}}",
        "Task:\n{{task}}\n\nWorker's report:\n{{output}}\n\n{rule}",
        "<brief>{{task}}</brief><draft>{{output}}</draft> {rule}",
    ],
)
def test_stated_criteria_are_applied(layout):
    prompt = layout.format(rule="The report must give the approval number and the amount.")
    assert (
        "the approval number or the amount" in judge("Settle claim 5512.", "Settled 5512.", prompt).feedback
    )
    assert judge("Settle claim 5512.", "Paid $80 on claim 5512, approval AP-9.", prompt).approved
    assert judge("Settle claim 5512.", "Claim 5512 is not eligible: it is too old.", prompt).approved


def test_feedback_restores_what_the_format_cut(hotel, say):
    desk = make_worker("desk", FakeLLM(), [hotel.get_booking], prompt="Report the status.")
    assert say(desk, "How much is B-17?") == "The status is confirmed."
    answer = say(reviewed(desk, chat_judge(FakeLLM())), "How much is B-17?")
    assert answer == "For booking B-17, the price is $240 and the status is confirmed."


def test_feedback_leads_to_a_look_up_and_repeats_no_change(hotel, say):
    desk = make_worker(
        "desk", FakeLLM(), [hotel.get_booking, hotel.cancel_booking], prompt="You run the desk."
    )
    strict = chat_judge(FakeLLM(), "The report must name the guest.\nTask: {task}\nOutput: {output}")
    assert "Ada" in say(reviewed(desk, strict), "Cancel B-17.")
    assert hotel.done == [("cancel", "B-17")]


def test_a_promise_that_is_sent_back_becomes_a_refusal(hotel, say):
    eager = FakeLLM(faults=[Fault("overpromise")])
    desk = make_worker("desk", eager, [hotel.get_booking], prompt="You run the desk.")
    assert "I have no tool" in say(reviewed(desk, chat_judge(FakeLLM())), "Cancel B-17.")


@pytest.mark.parametrize(
    ("answer", "is_supported"),
    [
        ("Good news! BA117 costs $420. Have a great day!", True),
        ("BA117 is delayed, and LH400 was canceled.", True),
        ("BA117 has not been cancelled. Its pilot is Ana Ruiz.", True),
        ("A bag may weigh 20 kilos. I could not find QF9.", True),
        ("Your trip to Lisbon is on BA117.", True),
        ("BA117 costs $430.", False),
        ("BA117 costs $95.", False),
        ("BA117 is delayed. It costs $95.", False),
        ("BA117 is cancelled.", False),
        ("BA117 is not delayed.", False),
        ("BA117 departs on 2030-05-02.", False),
        ("The pilot of BA117 is Tom Hill.", False),
        ("You are on AF22.", False),
        ("Meals are free.", False),
    ],
)
def test_an_answer_is_compared_with_the_results(answer, is_supported):
    evidence = Evidence("Tell me about my trip to Lisbon.", answer, RESULTS)
    assert grounded(FakeLLM()).invoke(evidence).passed == is_supported
