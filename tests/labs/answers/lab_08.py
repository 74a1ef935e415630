from tests.labs.answer import Answers

ANSWERS = {
    "ask_first": Answers(
        [
            """
def make_payer(claims, paid, limit):
    def pay_claim(claim_id: str):
        "Pay."
        ok = claims[claim_id] <= limit or interrupt({"amount": claims[claim_id]}, response_schema=bool)
        paid.extend([claim_id] * ok)
        return "Paid." if ok else "Refused."
    return pay_claim
"""
        ],
        (("amount > limit", "amount > 100"), "should be paid at once"),
        [
            ((", response_schema=bool", ""), "Give `interrupt` a `response_schema`"),
            (('return f"Claim {claim_id} was not approved."', "pass"), "answered False"),
        ],
    ),
    "fix_booking": Answers(
        [("except ConnectionError", "except Exception")],
        (("book(city)", "book('Paris')"), "the bookings are ['Paris']"),
        [
            (("        if not interrupt", "        book(city)\n        if not interrupt"), "runs twice"),
            (("except ConnectionError", "except KeyError"), "got out of the tool"),
        ],
    ),
    "pay_once": Answers(
        [
            """
def pay_once(db, claim_id, amount):
    try:
        db.execute("INSERT INTO payments (amount, claim_id) VALUES (?, ?)", (amount, claim_id))
    except sqlite3.IntegrityError:
        return False
    db.commit()
    return True
"""
        ],
        ((".rowcount == 1", " is not None"), "expected False"),
        [
            (("OR IGNORE", "OR REPLACE"), "After a repeat for 95"),
            (("with database:", "if True:"), "Did you commit?"),
        ],
    ),
    "front_door": Answers(
        [
            """
def send(team, thread_id, text):
    config = dict(configurable=dict(thread_id=thread_id))
    ids = [pause.id for pause in team.get_state(config).interrupts]
    if ids and text not in ["yes", "no"]:
        return "Waiting for approval."
    result = team.invoke(Command(resume=dict.fromkeys(ids, text == "yes")) if ids else {"messages": text}, config)
    return "Waiting for approval." if result.get("__interrupt__") else result["messages"][-1].content
"""
        ],
        (('"thread_id": thread_id', '"thread_id": "a"'), "on another thread"),
        [
            (("if not waiting:", "if text not in ('yes', 'no'):"), "must not be dropped"),
            (("for pause in waiting", "for pause in waiting[:1]"), "Answer each by its id"),
        ],
    ),
    "short_thread": Answers(
        [
            """
def say_briefly(team, thread_id, text, turns):
    config = {"configurable": {"thread_id": thread_id}}
    messages = team.invoke({"messages": text}, config)["messages"]
    team.update_state(config, {"messages": forget_all_but(turns + 1, messages)})
    return messages[-1].text
"""
        ],
        (("forget_all_but(turns,", "forget_all_but(1,"), "With `turns=3`"),
        [(("forget_all_but(turns, history)", "history[-2 * turns :]"), "but holds ['Q0', 'Q1'")],
    ),
}
