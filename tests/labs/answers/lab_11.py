from tests.labs.answer import Answers

ANSWERS = {
    "teach_the_classifier": Answers(
        [
            """
LETTERS = {
    "bins": ["rubbish pickup", "recycling box", "garden waste", "missed collection", "broken bin", "bulky item"],
    "parking": ["resident permit", "visitor parking", "appeal a fine", "meter", "towed car", "disabled bay"],
    "tax": ["council tax bill", "instalments", "direct debit", "discount", "wrong band", "moving house"],
}
"""
        ],
        ("LETTERS = {desk: [desk] * 5 for desk in DESKS}", "five different"),
        [("LETTERS = {d: [f'About {d}' + '!' * n for n in range(5)] for d in DESKS}", "Cover more")],
    ),
    "doubt_the_answer": Answers(
        [("answer is None or answer.choice not in desks", "getattr(answer, 'choice', None) not in desks")],
        (("criteria=desks", "criteria=DESKS"), "whose criteria are `desks`"),
        [
            (("except ModelRefusalError", "except Exception"), "wrong key was swallowed"),
            (("< min_confidence", "<= min_confidence"), "exactly the minimum"),
            (("answer.confidence", "answer.probabilities[answer.choice]"), "confidence was 0.4"),
            ((" or answer.choice not in desks", ""), "not one of the desks"),
        ],
    ),
    "set_the_threshold": Answers(
        [
            """
def lowest_threshold(results, target):
    from statistics import mean
    return min((t for t, _ in results if mean(ok for c, ok in results if c >= t) >= target), default=None)
"""
        ],
        ("def lowest_threshold(results, target): return 0.4", "expected 0.7"),
        [(("len(routed)", "len(results)"), "expected 0.4"), (("return None", "return 1"), "expected None")],
    ),
    "own_router": Answers(
        [
            """
def make_router(choose, workers, checkpointer=None):
    builder = StateGraph(CouncilState).add_node("sort", lambda state: {"desk": choose(state["messages"][-1].text)})
    for worker in workers:
        builder.add_node(worker.name, worker)
    return builder.add_edge(START, "sort").add_conditional_edges("sort", lambda s: s["desk"]).compile(checkpointer)
"""
        ],
        (("goto=desk", "goto=workers[0].name"), "Only parks should run"),
        [
            (('state["messages"][-1]', 'state["messages"][0]'), "called once with 'A tree.'"),
            (("compile(checkpointer)", "compile()"), "with the checkpointer"),
            (
                (
                    'Command(goto=desk, update={"desk": desk})',
                    '{**next(w for w in workers if w.name == desk).invoke(state), "desk": desk}',
                ),
                "Resuming chose again",
            ),
        ],
    ),
}
