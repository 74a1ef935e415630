from tests.labs.answer import Answers

READY_MADE = "ready-made"
HANDOFF = """
def {name}(peer, description):
    def handoff(reason: str, runtime: ToolRuntime):
        messages = runtime.state["messages"]
        turn = messages[max(i for i, m in enumerate(messages) if m.type == "human") :]
        if {refuse}:
            return "No: they have had it already."
        result = ToolMessage("Over to you.", tool_call_id=runtime.tool_call_id)
        return Command(graph=Command.PARENT, goto=peer, update=dict(active_agent=peer, messages=messages + [result]))
    return tool("handoff_to_" + peer, description=description)(handoff)
"""

ANSWERS = {
    "handoff": Answers(
        [HANDOFF.format(name="handoff_to", refuse="False")],
        (("goto=peer", "goto='billing'"), "did not reach the peer"),
        [
            (('*runtime.state["messages"], done', "done"), "without the call that it answers"),
            (('*runtime.state["messages"], done', '*runtime.state["messages"]'), "own call has no result"),
            ((', "active_agent": peer', ""), "Update `active_agent`"),
            ((", graph=Command.PARENT", ""), "Check `goto` and `graph`"),
            (
                "from langgraph_swarm import create_handoff_tool\ndef handoff_to(peer, about):\n"
                "    return create_handoff_tool(agent_name=peer, name=f'handoff_to_{peer}', description=about)",
                READY_MADE,
            ),
        ],
    ),
    "allowlist": Answers(
        [
            "ALLOWED = dict(reception=['nurse'], nurse=['pharmacy'], pharmacy=['billing'], billing=['reception'])"
        ],
        ("ALLOWED = None", "the pharmacy is open to"),
        [
            (('"pharmacy": ["reception"],', ""), "stuck for good after reaching pharmacy"),
            (('["nurse", "billing"]', '["nurse"]'), "from reception to billing"),
        ],
    ),
    "clinic": Answers(
        [
            (
                'builder.add_conditional_edges(START, lambda state: state.get("active_agent", entry), list(staff))',
                "builder.add_node('door', lambda s: Command(goto=s.get('active_agent') or entry)).set_entry_point('door')",
            )
        ],
        (('"active_agent", entry', '"active_agent", next(iter(staff))'), "should start at the entry"),
        [
            (('state.get("active_agent", entry)', "entry"), "start with the last active agent"),
            (("staff[peer][0]", "staff[name][0]"), "that peer's description"),
            ((", name=name)", ")"), "Give `create_agent` a `name`"),
            (("[*tools, *handoffs]", "tools.extend(handoffs) or tools"), "changed the lists"),
            (
                "def build_clinic(model, staff, entry):\n"
                "    workers = [make_worker(n, model, t, prompt=d) for n, (d, t) in staff.items()]\n"
                "    return swarm(workers, entry=entry, checkpointer=InMemorySaver())",
                READY_MADE,
            ),
        ],
    ),
    "no_bounce": Answers(
        [
            HANDOFF.format(
                name="careful_handoff_to", refuse="peer in [m.name for m in turn if m.type == 'ai']"
            )
        ],
        (HANDOFF.format(name="careful_handoff_to", refuse="peer == 'reception'"), "should be refused"),
        [
            (("break", "continue"), "only as far as the patient's last message"),
            (
                HANDOFF.format(name="careful_handoff_to", refuse="peer in [m.name for m in turn[-3:]]"),
                "off limits",
            ),
        ],
    ),
}
