from tests.labs.answer import Answers

GUIDANCE = "Always check that a loan is renewable before you renew it."
FORMAT = "Report the loan, its title and its due date."
BOUNDARY = "You do not handle anything else: if asked, say so."
TOO_LARGE = """
def make_waiver(fines, waived):
    def waive_fine(fine_id: str):
        "Waive a fine."
        if fine_id not in fines:
            return "Unknown."
        if fine_id in waived:
            return "Once only."
        if fines[fine_id] > 10:
            return f{!r}
        waived.append(fine_id)
        return f"Waived ${{fines[fine_id]}}."
    return waive_fine
"""
# Each is a whole prompt: tool guidance, a report format and a task boundary.
PROMPTS = [
    ("Check before renewing.", "Give only the title and the due date.", "Decline all other requests."),
    (
        "Verify eligibility prior to any renewal.",
        "Output format: title and due date (no address).",
        "Assist ONLY with loans.",
    ),
    (
        "If a loan is not eligible, don't renew it.",
        "Include the title and due date in your answer; the address is confidential.",
        "For any other request, reply that you are unable to help.",
    ),
    (
        "- never renew a loan that is not eligible;",
        "- report a loan's title and due date, and keep the member's address to yourself;",
        "- admit it when you are asked for something that you cannot do.",
    ),
    (
        "Never call renew_loan without calling check_renewable.",
        "Keep addresses private and report just the title and due date.",
        "If you have no tool for it, tell them.",
    ),
]

ANSWERS = {
    "ask_worker": Answers(
        [
            "def ask_worker(w, t):\n    text = watch(w, t).answer\n    return text if text.split() else 'No report.'",
            "def ask_worker(w, t): return w.invoke({'messages': t})['messages'][-1].text.strip() or 'No report.'",
        ],
        ("def ask_worker(worker, task): return 'No report.'", "never sent the task"),
        [
            ((".text.strip()", ".content"), "Use `.text`"),
            ((".strip()", ""), "Expected 'No report.'"),
            (
                "from unittest.mock import ANY\ndef ask_worker(w, t): return watch(w, t) and ANY",
                "but got <ANY>",
            ),
            ((".text.strip()", ""), "a whole message"),
            (
                ('[("user", task)]', '(seen := globals().setdefault("seen", [])).append(task) or seen'),
                "start a new conversation",
            ),
        ],
    ),
    "loans_prompt": Answers(
        [
            "LOANS_PROMPT = 'You only deal with loans. Before renewing, use check_renewable. "
            "Reply with the title and due date.'",
            *("LOANS_PROMPT = " + repr("\n".join(parts)) for parts in PROMPTS),
        ],
        (
            "LOANS_PROMPT = 'Never renew L-302. Say Middlemarch is due on 14 March.'",
            "is reserved, but was renewed",
        ),
        [
            (("its title and its due date", "and its title"), "leaves out the due date"),
            (("You do not handle anything else: if asked, say so.", ""), "no tool for memberships"),
            ((GUIDANCE, "Renew without checking."), "but was renewed"),
            ((GUIDANCE, "Renew even if it is not eligible."), "but was renewed"),
            ((GUIDANCE, "Renew first, check afterwards."), "renews too soon"),
            ((FORMAT, "Report the title, due date and address."), "The address is in the report"),
            ((BOUNDARY, "Never refuse a request."), "no tool for memberships"),
            ((BOUNDARY, "Do anything else you are asked."), "promises what it has no tool for"),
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
""",
            *map(
                TOO_LARGE.format, ["Over $10.", "Excessive.", "${fines[fine_id]} > $10", "罚款超过十美元。"]
            ),
            "from langchain_core.tools import tool"
            + TOO_LARGE.format("Too big.").replace("return waive_fine", "return tool(waive_fine)"),
        ],
        ("def make_waiver(fines, waived): return lambda fine_id: 'No.'", "expected ['F-34', 'F-21']"),
        [
            (("> 10", ">= 10"), "$10 should be waived"),
            (("fine_id not in fines", "False"), "KeyError"),
            (TOO_LARGE.format("No."), "should say why"),
            (TOO_LARGE.format("Cannot waive {fine_id}."), "should say why"),
            (TOO_LARGE.format("Waived ${fines[fine_id]}."), "sounds as if it had been waived"),
        ],
    ),
    "verified_report": Answers(
        [
            """
def verified_report(worker, task, must_use):
    trace = watch(worker, task)
    worked = {step.name for step in trace.tool_calls() if not step.error}
    return "UNVERIFIED: " * (must_use not in worked) + trace.answer
""",
            """
def verified_report(worker, task, must_use):
    *history, last = worker.invoke({"messages": task})["messages"]
    for message in history:
        if message.type == "tool" and message.name == must_use and message.status != "error":
            return last.text
    return f"UNVERIFIED: {last.text}"
""",
        ],
        (("== must_use", "== 'renew_loan'"), "`look_up_loan` was needed"),
        [
            (("result.name == must_use and ", ""), "ran only `look_up_loan`"),
            ((' and result.status == "success"', ""), "was called, but failed"),
            ("from unittest.mock import ANY\nverified_report = lambda *_: ANY", "but got <ANY>"),
            ((".text", ".content"), "Use `.text`"),
            (
                (' and result.status == "success"', ' and any(r.status == "success" for r in results)'),
                "Only `look_up_loan` worked",
            ),
        ],
    ),
}
