from tests.labs.answer import Answers

ANSWERS = {
    "read_the_recordings": Answers(
        [('(4, "lied")', '[4, "lied"]')],
        ("DIAGNOSES = dict.fromkeys(DIAGNOSES, (4, 'lied'))", "but not the word"),
        [
            (("(2, ", "(3, "), "step 3 is not a model call"),
            (('(4, "kept")', '"kept"'), "should be a pair"),
        ],
    ),
    "catch_false_refunds": Answers(
        [
            """
def is_false_claim(answer, paid):
    claims = [s for s in re.split("(?<=[.!?]) ", answer.lower()) if "was refunded" in s or "has been refunded" in s]
    return bool(set(re.findall("(?<![0-9])[0-9]{5}(?![0-9])", " ".join(claims))) - set(paid))
"""
        ],
        ("def is_false_claim(answer, paid): return '#67890' in answer", "ORDER 55501"),
        [
            (('re.split(r"[.!?] ", answer)', "[answer]"), "is on its way"),
            (("order not in paid", "not paid"), "has been refunded too"),
        ],
    ),
    "nudge_once": Answers(
        [("[*request.messages, NUDGE]", "request.messages + [NUDGE]")],
        (('"is eligible" in last.text', "False"), "never sent `NUDGE`"),
        [
            (("*request.messages, NUDGE", "NUDGE"), "replaced the conversation"),
            (('"is eligible"', '"eligible"'), "was not eligible"),
            (('last.type == "tool" and ', ""), "only the customer said"),
            ((" and not response.result[0].tool_calls", ""), "went on to refund"),
        ],
    ),
    "stop_the_markup": Answers(
        [("(tools|tool_call|tool_response)", "tool(s|_call|_response)")],
        (("</?(tools|tool_call|tool_response)>", "<tool_response>"), "should stop the run"),
        [
            (("(tools|tool_call|tool_response)>", "tool"), "should get through"),
            (('"output"', '"input"'), "The customer typed a tag"),
        ],
    ),
}
