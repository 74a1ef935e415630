from tests.labs.answer import Answers

READY_MADE = "ready-made"
DELEGATE = """
def {name}(worker):
    def delegate({parameters}):
        {body}
    return tool("delegate_to_" + worker.name, description=worker.description)(delegate)
"""
ASK = "return worker.invoke({{'messages': [{{'role': 'user', 'content': {}}}]}})['messages'][-1].content"

ANSWERS = {
    "as_tool": Answers(
        [DELEGATE.format(name="as_tool", parameters="task: str", body=ASK.format("task"))],
        (('f"delegate_to_{worker.name}"', '"delegate_to_desk_a"'), "Expected the name"),
        [
            (("worker.description", "'Ask a worker.'"), "Expected the worker's description"),
            (('["messages"][-1].text', ""), "only the report's text"),
            (
                "from course_lib.teams.tool_supervisor import delegation\nas_tool = lambda w: delegation(w, 8)",
                READY_MADE,
            ),
        ],
    ),
    "descriptions": Answers(
        ["DESCRIPTIONS = {name: ' '.join(t.__doc__ for t in tools) for name, tools in DESKS.items()}"],
        (
            "DESCRIPTIONS = dict(desk_a='No.', desk_b='Add breakfast to TR-5521.', desk_c='No.')",
            "went astray",
        ),
        [
            (
                "DESCRIPTIONS = dict.fromkeys(DESKS, 'Flights, seats, hotel rooms, breakfast, cars.')",
                "and no other",
            ),
            (("Cars: extends rentals.", "Cars. " * 30), "under 120"),
        ],
    ),
    "fix_agency": Answers(
        [
            "def build_agency(m, ws): return create_agent(m, [*map(as_tool, ws)], checkpointer=InMemorySaver())"
        ],
        (('[("user", task)]', '[("user", "When is the flight?")]'), "was not sent its task"),
        [
            ((", checkpointer=InMemorySaver()", ""), "needs a checkpointer"),
            (
                (
                    'return worker.invoke({"messages": [("user", task)]})',
                    'seen = vars(worker).setdefault("seen", []); seen.append(task); '
                    'return worker.invoke({"messages": seen})',
                ),
                "passport number",
            ),
            (
                "from course_lib import tool_supervisor\n"
                "def build_agency(m, ws): return tool_supervisor(m, ws, checkpointer=InMemorySaver())",
                READY_MADE,
            ),
        ],
    ),
    "booking_tool": Answers(
        [
            DELEGATE.format(
                name="as_booking_tool",
                parameters="booking_ref: str, task: str",
                body="if booking_ref[:3] != 'TR-' or len(booking_ref) != 7 or not booking_ref[3:].isdigit():\n"
                "            return 'Use TR-nnnn.'\n        " + ASK.format("booking_ref + ': ' + task"),
            )
        ],
        (("is {booking_ref}.", "is TR-5521."), "one message with the task and TR-6308"),
        [
            (("re.fullmatch", "re.match"), "'TR-12345' is not a reference"),
            (("booking_ref: str", "booking_ref: str = ''"), "The required arguments"),
        ],
    ),
}
