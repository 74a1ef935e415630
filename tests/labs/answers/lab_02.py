from tests.labs.answer import Answers

ANSWERS = {
    "ask_worker": Answers(
        [
            "def ask_worker(w, t):\n    text = watch(w, t).answer\n    return text if text.split() else 'No report.'"
        ],
        ("def ask_worker(worker, task): return 'No report.'", "never sent the task"),
        [
            ((".text.strip()", ".content"), "Use `.text`"),
            ((".strip()", ""), "Expected 'No report.'"),
        ],
    ),
    "loans_prompt": Answers(
        [
            "LOANS_PROMPT = 'You only deal with loans. Before renewing, use check_renewable. "
            "Reply with the title and due date.'"
        ],
        (
            "LOANS_PROMPT = 'Never renew L-302. Say Middlemarch is due on 14 March.'",
            "is reserved, but was renewed",
        ),
        [
            (("its title and its due date", "and its title"), "leaves out the due date"),
            (("You do not handle anything else: if asked, say so.", ""), "no tool for memberships"),
        ],
    ),
    "safe_waiver": Answers(
        [
            """
def make_waiver(fines, waived):
    def waive_fine(fine_id):
        if fines.get(fine_id, 99) <= 10 and fine_id not in waived:
            waived.append(fine_id)
            return "Waived."
        return "That fine is unknown, too large or already waived."
    return waive_fine
"""
        ],
        ("def make_waiver(fines, waived): return lambda fine_id: 'No.'", "expected ['F-34', 'F-21']"),
        [(("> 10", ">= 10"), "$10 should be waived"), (("fine_id not in fines", "False"), "KeyError")],
    ),
    "verified_report": Answers(
        [
            """
def verified_report(worker, task, must_use):
    trace = watch(worker, task)
    worked = {step.name for step in trace.tool_calls() if not step.error}
    return "UNVERIFIED: " * (must_use not in worked) + trace.answer
"""
        ],
        (("== must_use", "== 'renew_loan'"), "`look_up_loan` was needed"),
        [
            (("result.name == must_use and ", ""), "ran only `look_up_loan`"),
            ((' and result.status == "success"', ""), "was called, but failed"),
        ],
    ),
}
