from tests.labs.answer import Answers

ANSWERS = {
    "cover_every_id": Answers(
        [
            """
def id_judge(task, output):
    gaps = [key for key in re.findall("RX-[0-9]+", task) if not re.search(key + r"\\b", output)]
    return Verdict(approved=not gaps, feedback=str(gaps))
"""
        ],
        ("def id_judge(task, output): return Verdict(approved='RX-8' in output)", "expected approved=True"),
        [
            (("not in reported", "not in output"), "'Is RX-3 ready?'"),
            (("{', '.join(missing)}", "{task}"), "RX-26 was not"),
        ],
    ),
    "fix_fail_open": Answers(
        [("verdict = error", "verdict = str(error)")],
        (("if isinstance(verdict, Verdict):", "if False:"), "should pass unchanged"),
        [
            (("(GraphBubbleUp, BudgetExceeded)", "GraphBubbleUp"), "spent budget was swallowed"),
            (("(GraphBubbleUp, BudgetExceeded)", "BudgetExceeded"), "pause was swallowed"),
            (("isinstance(verdict, Verdict)", "not isinstance(verdict, Exception)"), "returned None"),
        ],
    ),
    "own_review_loop": Answers(
        [('state.get("rejections", 0)', 'sum(m.type == "human" for m in state["messages"]) - 1')],
        (("rejections >= retries", "rejections >= 1"), "With retries=0"),
        [
            ("def make_review_loop(w, j, n): return reviewed(w, j, retries=n)", "ready-made"),
            (("rejections >= retries", "rejections > retries"), "should end on 'Draft 1'"),
            (('state["messages"][0]', 'state["messages"][-2]'), "The judge should be given"),
            (("[Feedback] {verdict.feedback}", "Try again."), "not sent the feedback"),
            ((', update={"warning": verdict.feedback}', ""), "The warning should be"),
        ],
    ),
    "three_rails": Answers(
        [(r"\bP\d{6}\b", r"(?<!\w)P[0-9]{6}(?![0-9])")],
        ((r"\bP\d{6}\b", "P204815"), "was sent the patient's number"),
        [
            ((r"\bP\d{6}\b", r"P\d+"), "but was masked"),
            (("(?i)", ""), "should stop the run"),
            (('"email", "warn"', '"email", "mask"'), "of the kind 'warn'"),
        ],
    ),
}
