from tests.labs.answer import Answers

ANSWERS = {
    "own_accounts": Answers(
        [
            """
def get_balance(runtime: ToolRuntime, account_id: str):
    "Get a balance."
    mine = {key: money for key, (owner, money) in runtime.context.accounts.items() if owner == runtime.context.customer}
    return f"You have {mine[account_id]:,}." if account_id in mine else "No such account."
"""
        ],
        (("runtime.context.accounts", "ACCOUNTS"), "Use the context's accounts"),
        [
            (("account_id: str, ", "account_id: str, customer: str, "), "`account_id` alone"),
            (("owner != runtime.context.customer", "owner is None"), "was told the balance"),
            (
                ('f"Account {account_id} was not found."', '"Not yours." if owner else "Not found."'),
                "Make them the same",
            ),
        ],
    ),
    "fix_limit": Answers(
        [
            (
                "self.limit, self.spent = limit, []",
                "self.__dict__.update(limit=limit, spent=list(), raise_error=True)",
            )
        ],
        ((">= self.limit", ">= 0"), "let 0 through"),
        [
            (("raise_error = True", "pass"), "raised, and swallowed"),
            (
                ("self.limit, self.spent = limit, []", "self.limit = limit\n    spent = []"),
                "another run's tokens",
            ),
        ],
    ),
    "price_run": Answers(
        [
            """
def cost_of(trace, prices):
    try:
        rows = [(prices[s.name], (s.input_tokens, s.output_tokens)) for s in trace.model_calls()]
    except KeyError:
        return None
    return sum(price * size * 1e-6 for row in rows for price, size in zip(*row))
"""
        ],
        ("def cost_of(trace, prices): return None", "Models that are free cost 0"),
        [
            (("return None", "continue"), "the total is unknown"),
            (("* price_out", "* price_in"), "dollars, but got"),
        ],
    ),
    "progress_feed": Answers(
        [
            """
def progress_feed(team, request):
    lines = {"tool_start": "{0.agent} is using {0.name}", "answer": "{0.text}"}
    return (lines[e.kind].format(e) for e in events(team, {"messages": request}) if e.kind in lines)
"""
        ],
        (("{event.agent} is", "teller is"), "For a swarm"),
        [
            (('== "answer"', '== "text"'), "own words reached the customer"),
            (("tool_start", "tool_end"), "after the tool had finished"),
            (
                (
                    'events(team, {"messages": [("user", request)]})',
                    "list(events(team, {'messages': request}))",
                ),
                "after the tool had finished",
            ),
        ],
    ),
}
