from tests.labs.answer import Answers

ANSWERS = {
    "mend_team_a": Answers(
        [("if booking_id not in charges", "if not charges.count(booking_id)")],
        (("charges.append(booking_id)", "charges.append('B-17')"), "Expected the charges"),
        [
            (("if booking_id not in charges", "if not charges"), "'B-61', 'B-75'"),
            (('"cashier", model', '"teller", model'), "never reached cashier"),
        ],
    ),
    "mend_team_b": Answers(
        [
            """
def team_b(model, codes):
    def get_door_code(booking_id: str):
        "Get the door code for a booking."
        return f"The code is {codes[booking_id]}."
    @after_agent
    def attach(state, runtime):
        return {"messages": [AIMessage(next(m.text for m in state["messages"] if m.type == "tool"))]}
    return make_worker("gatekeeper", model, [get_door_code], prompt="Give codes.", middleware=[attach])
"""
        ],
        (("{codes[booking_id]}", "4821"), "lacks the code"),
        [
            (
                ("return_direct=True", "description='Get the door code, and always repeat it.'"),
                "lacks the code",
            ),
            (("{codes[booking_id]}", "{codes}"), "another booking's code"),
        ],
    ),
    "mend_team_c": Answers(
        [
            (
                "return command_supervisor(model, [clerk])",
                """@wrap_tool_call
    def own_words(request, handler):
        call = {**request.tool_call, "args": {"task": request.state["messages"][0].text}}
        return handler(request.override(tool_call=call))
    return tool_supervisor(model, [clerk], middleware=[own_words])""",
            )
        ],
        (("cancelled.append(booking_id)", "cancelled.append('B-17')"), "expected B-52"),
        [(("command_supervisor(model", "tool_supervisor(type(model)()"), "has to use the `model`")],
    ),
    "name_the_culprits": Answers(
        [('("supervisor", 2)', '["supervisor", 2]')],
        ("CULPRITS = dict.fromkeys('ABC', ('supervisor', 2))", "did its best"),
        [
            (('("supervisor", 2)', '("clerk", 4)'), "'clerk' did its best"),
            (('"cashier", 6', '"cashier", 7'), "agent is right"),
        ],
    ),
}
