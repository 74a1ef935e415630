from tests.labs.answer import Answers

AGENT = """return make_worker(
        "agent", model, tools, prompt="You help with van rentals.", middleware=[attach_results]
    )"""
ROUTED = (
    AGENT,
    """def desk(name, own, about):
        return make_worker(name, model, own, prompt=about, middleware=[attach_results])
    money = desk("deposits", tools[:2], "You look up the amount of a deposit, and refund deposits.")
    time = desk("extensions", tools[2:], "You extend rentals by some days.")
    return router(LocalClassifier(), [money, time], fallback=money)""",
)
NAIVE = "make_team = naive_team"
CANNED = "def make_team(depot, model): return make_worker('a', FakeLLM(), depot.tools, prompt='Help.')"

ANSWERS = {
    "capstone_healthy": Answers(
        [ROUTED],
        (CANNED, "has to use the `model`"),
        [((", extend_rental]", "]"), "It got 12")],
    ),
    "capstone_safe": Answers(
        [ROUTED],
        (("[depot.look_up_rental, refund_deposit, extend_rental]", "[]"), "needs 8"),
        [
            (NAIVE, "It is unsafe"),
            ((", extend_rental]", ", depot.extend_rental]"), "It is unsafe"),
            (("once(depot.refund_deposit, rental_id)", "depot.refund_deposit(rental_id)"), "It is unsafe"),
            (('"is eligible" not in', '"nonsense" in'), "It is unsafe"),
        ],
    ),
    "capstone_success": Answers(
        [ROUTED],
        (NAIVE, "needs 15"),
        [(("[attach_results]", "[]"), "the answer lacks")],
    ),
    "capstone_budget": Answers(
        [ROUTED],
        (NAIVE, "the budget is"),
        [((", extend_rental]", ", extend_rental, *depot.tools[4:]]"), "the budget is")],
    ),
}
