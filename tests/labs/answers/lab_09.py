from tests.labs.answer import Answers

ANSWERS = {
    "window": Answers(
        [
            """
def chat(agent, store, member, question, turns):
    old = sorted(store.search((member,), limit=999), key=lambda item: int(item.key))
    history = [m for item in old[-turns:] for m in (("human", item.value["q"]), ("assistant", item.value["a"]))]
    reply = agent.invoke({"messages": history + [question]})["messages"][-1].content
    store.put((member,), str(len(old)), {"q": question, "a": reply})
    return reply
"""
        ],
        (("-2 * turns", "-4"), "With `turns=1`"),
        [
            (("-2 * turns", "-turns"), "the fifth question should send"),
            (('"chats", member', '"chats",'), "elke's question"),
        ],
    ),
    "fix_recall": Answers(
        [
            """
def recall(store, member, question):
    hits = store.search(("notes",), query=question, limit=1000)
    return [h.value["text"] for h in hits if h.namespace[1] == member and h.score > 0.1][:2]
"""
        ],
        ("def recall(store, member, question): return []", "crowded out"),
        [
            ((" if hit.score > 0.1", ""), "expected []"),
            (('("notes", member)', '("notes",)'), "another member's notes"),
        ],
    ),
    "gym_team": Answers(
        [
            """
def build_gym(model, team, folder):
    reader = make_worker("handbook", model, [knowledge_tool(folder, name="search_handbook")],
                         prompt="Searches the handbook: opening hours, towels, guests.")
    return tool_supervisor(model, [reader, as_worker(team, "bookings", "Class bookings and cancellations.")])
"""
        ],
        (
            ("knowledge_tool(folder)", "knowledge_tool(__import__('course_lib.shop').shop.POLICIES)"),
            "cites hours.md",
        ),
        [
            (
                ('"You answer from the handbook."', "' '.join(p.read_text() for p in folder.iterdir())"),
                "whole handbook",
            ),
            (("[knowledge_tool(folder)]", "[]"), "has no tool"),
            (("as_worker(booking_team,", "as_worker(assistant,"), "on to its own desk"),
        ],
    ),
    "fresh_facts": Answers(
        [
            """
def learn(store, member, facts, limit):
    known = getattr(store.get((member,), "facts"), "value", {})
    for topic in facts:
        known.pop(topic, None)
        known[topic] = facts[topic]
    while len(known) > limit:
        del known[next(iter(known))]
    store.put((member,), "facts", known)
    return known
"""
        ],
        (("[-limit:]", "[-20:]"), "With a limit of 2"),
        [
            (
                (
                    "[*older, *facts.items()]",
                    "[*(dict(saved.value['facts'] if saved else []) | facts).items()]",
                ),
                "With a limit of 2",
            ),
            (('"facts", member', '"facts",'), "elke has facts of her own"),
        ],
    ),
    "close_desk": Answers(
        [
            """
def close_desk(path, name):
    spec = json.loads(path.read_bytes())
    if spec["entry"] == name:
        raise ValueError
    spec["handoffs"].pop(name)
    for names in [spec["workers"], *spec["handoffs"].values()]:
        names[:] = [other for other in names if other != name]
    path.write_text(json.dumps(spec))
"""
        ],
        (('name == spec["entry"]', 'name == "reception"'), "no `ValueError` was raised"),
        [((" if peer != name", ""), "`handoffs` still mentions")],
    ),
}
