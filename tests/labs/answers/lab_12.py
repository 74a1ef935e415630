from tests.labs.answer import Answers

ANSWERS = {
    "fix_sql_guard": Answers(
        [("fetchmany(max_rows)", "fetchall()[:max_rows]")],
        ("def run_query(database, sql, max_rows): return 'Error'", "expected [(68,)]"),
        [
            (
                ("database.set_authorizer(", "database.execute('PRAGMA query_only = ON'); ("),
                "PRAGMA query_only",
            ),
            (("fetchmany(max_rows)", "fetchall()"), "max_rows=2"),
        ],
    ),
    "fan_out": Answers(
        [('worker.invoke({"messages": state["messages"]})', "worker.graph.invoke(state)")],
        (
            ('plan(state["messages"][-1].text)', "[worker.name for worker in workers]"),
            "The plan was fees and marks",
        ),
        [
            (("Overwrite({})", "{}"), "needed only rules"),
            (("except GraphBubbleUp", "except KeyError"), "taken for a failure"),
            (("except Exception", "except KeyError"), "ConnectionError"),
        ],
    ),
    "join_reports": Answers(
        [("if text is not None", "if text")],
        ("def join_reports(reports, synthesize): return 'Joined.'", "the calls to `synthesize`"),
        [
            (("len(replies)", "len(reports)"), "should be []"),
            (("synthesize(replies)", "synthesize(reports)"), "'b': None"),
        ],
    ),
    "check_the_numbers": Answers(
        [('", ".join(sorted(invented))', "str(invented)")],
        ("def numbers_check(evidence): return Finding(True)", "should fail"),
        [
            ((r"\d+(?:\.\d+)?", r"\d+"), "5.7 credits"),
            (("evidence.question, ", ""), "should pass"),
            (("if not evidence.results", "if False"), "With the results []"),
        ],
    ),
}
