"""Planning, SQL and synthesis, in a library and a hotel that the simulator knows nothing about."""

import sqlite3
from contextlib import closing

import pytest
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver

from course_lib import FakeLLM, make_worker, planner
from course_lib.controls.verifying import grounded
from course_lib.shop import Shop, build_team
from course_lib.shop.desk import support_desk

BOOKS = """CREATE TABLE books (
    code TEXT PRIMARY KEY, title TEXT, author TEXT, pages INTEGER, price DECIMAL(5, 2), status TEXT, year INTEGER
);
CREATE TABLE fines (book_code TEXT, amount REAL, FOREIGN KEY (book_code) REFERENCES books(code));"""
ROWS = """INSERT INTO books VALUES ('K-1', 'Dune', 'Frank Herbert', 600, 12, 'on loan', 1965),
('K-2', 'Wise Blood', 'Flannery O''Connor', 200, 8, 'available', 1952),
('K-3', 'Emma', 'Jane Austen', 400, 4, 'available', 1815);
INSERT INTO fines VALUES ('K-1', 2), ('K-3', 5);"""


def ask_catalogue(query: str) -> str:
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(BOOKS + ROWS)
        cursor = database.execute(query)
        names = [column[0] for column in cursor.description]
        rows = ["; ".join(f"{n}: {v}" for n, v in zip(names, row, strict=True)) for row in cursor]
    return "\n".join(rows) or "No rows found."


def search_handbook(query: str) -> str:
    """Search the library's rules on loans and renewals."""
    return "A loan lasts three weeks." if "loan" in query else "No results."


def expert(name, description, *tools):
    return make_worker(name, FakeLLM(), tools, prompt=description, description=description)


def catalogue():
    tool = StructuredTool.from_function(ask_catalogue, description=f"Run SQL on the catalogue.\n{BOOKS}")
    return expert("catalogue", "Looks up books and fines in the database.", tool)


def run(team, text):
    return team.invoke({"messages": [("user", text)]}, {"configurable": {"thread_id": "1"}})


@pytest.fixture
def renewed():
    return []


@pytest.fixture
def library(renewed):
    def renew_loan(book_code: str) -> str:
        """Renew the loan of a book."""
        renewed.append(book_code)
        return f"Renewed {book_code} until 2030-05-01."

    team = [
        catalogue(),
        expert("handbook", "Answers general questions on the library's rules.", search_handbook),
        expert("loans", "Renews loans.", renew_loan),
        expert("host", "Handles greetings and small talk."),
    ]
    return planner(FakeLLM(), team, checks=[grounded(FakeLLM())], checkpointer=InMemorySaver())


@pytest.mark.parametrize(
    ("question", "holds", "lacks"),
    [
        ("Is k-2 available?", "Wise Blood", "Dune"),
        ("Look up K-1 and K-3.", "Emma", "Wise Blood"),
        ("Where is book K-9?", "No rows found", "Dune"),
        ("How many books are there?", "number of books is 3", "Dune"),
        ("How many books are available?", "number of books is 2", "Dune"),
        ("How many books are not available?", "number of books is 1", "Dune"),
        ("What is the average price of the books?", "average price is 8", "Dune"),
        ("What is the total of my fines?", "total amount is 7", "K-1"),
        ("Which book is the cheapest?", "Emma", "Dune"),
        ("Which book has the most pages?", "Dune", "Emma"),
        ("Which is the oldest book?", "Emma", "Dune"),
        ("Which books have more than 500 pages?", "Dune", "Emma"),
        ("Which books cost between $5 and $10?", "Wise Blood", "Emma"),
        ("List the books from before 1900.", "Emma", "Dune"),
        ("Which books are by O'Connor?", "Wise Blood", "Dune"),
        ('Who is the author of "Dune"?', "Frank Herbert", "Emma"),
        ('Is there a book called "100%\' OR 1=1"?', "No rows found", "Dune"),
        (
            "How many books are there for each status?",
            "status is available and the number of books is 2",
            "Dune",
        ),
    ],
)
def test_sql_is_written_for_any_schema(say, question, holds, lacks):
    answer = say(catalogue(), question)
    assert holds in answer
    assert lacks not in answer


@pytest.mark.parametrize(
    ("text", "specialists", "holds", "renewals"),
    [
        ("Hi there!", ["host"], "Hello", []),
        ("Order me a pizza.", ["host"], "cannot help", []),
        ("How long does a loan last?", ["handbook"], "three weeks", []),
        ("Who wrote K-1?", ["catalogue"], "Herbert", []),
        ("Renew K-1 and tell me the price of K-2.", ["loans", "catalogue"], "price is 8", ["K-1"]),
        ("Renew K-1. How long does a loan last?", ["loans", "handbook"], "three weeks", ["K-1"]),
        ("K-3はどこですか", ["catalogue"], "Emma", []),
    ],
)
def test_a_plan_has_who_is_needed_and_no_more(library, renewed, text, specialists, holds, renewals):
    result = run(library, text)
    assert result["plan"]["specialists"] == specialists
    assert result["plan"]["investigative"] == (specialists != ["host"])
    assert holds in result["messages"][-1].text
    assert "no tool" not in result["messages"][-1].text
    assert all(check["passed"] for check in result["checks"])
    assert renewed == renewals


def test_a_part_that_fails_is_not_passed_over(library, say):
    answer = say(library, "Who wrote K-1, and what are your opening hours?")
    assert "Herbert" in answer
    assert "No results" in answer or "no tool for “what are your opening hours”" in answer


def test_a_note_does_not_break_a_thread(library, renewed, say):
    assert "Which book do you mean" in say(library, "Please renew my loan.")
    say(library, "K-1")
    assert renewed == ["K-1"]
    assert "Herbert" in say(library, "Who wrote it?")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("K-1在哪里？", "Chinese"),
        ("本K-1はどこですか", "Japanese"),
        ("Где книга K-1?", "Russian"),
        ("¿Dónde está mi libro K-1?", "Spanish"),
        ("Où est mon livre K-1 ?", "French"),
        ("Wo ist mein Buch K-1?", "German"),
        ("Onde está o meu livro K-1?", "Portuguese"),
        ("Dov'è il mio libro K-1?", "Italian"),
        ("Where is K-1? Please answer in Korean.", "Korean"),
        ("Is K-1 the one called 東京?", "English"),
    ],
)
def test_the_language_is_named(library, text, language):
    result = run(library, text)
    assert result["plan"]["language"] == language
    assert "Dune" in result["messages"][-1].text


def test_each_specialist_changes_only_its_own_part(hotel, say):
    team = [
        expert("front_desk", "Looks up and cancels bookings.", hotel.get_booking, hotel.cancel_booking),
        expert(
            "housekeeping", "Brings things to rooms and logs faults.", hotel.send_item, hotel.report_fault
        ),
        expert("concierge", "Books taxis.", hotel.book_taxi),
    ]
    answer = say(planner(FakeLLM(), team), "If B-52 is pending, cancel it. Bring towels to room 214.")
    assert sorted(hotel.done) == [("cancel", "B-52"), ("send", 214, "towels")]
    assert "no tool" not in answer
    assert "Consider it done" not in answer


def test_a_list_of_rows_does_not_say_which_one_is_meant(library, renewed, say):
    say(library, "List the books.")
    assert "Which book do you mean" in say(library, "Please renew my loan.")
    assert renewed == []


@pytest.mark.parametrize("single", [False, True])
@pytest.mark.parametrize(
    ("text", "holds", "lacks", "refunds"),
    [
        ("Where is order 12345?", "in transit", "eligible", []),
        ("How much have I spent in total?", "467", "may not", []),
        ("Which orders cost more than 100?", "Keyboard", "may not", []),
        ("Where are my headphones?", "24680", "12345", []),
        ("How long does a refund take?", "working days", "rows", []),
        ("Refund order 24680", "RF-24680", "no tool", ["24680"]),
        (
            "My order 24680 has not arrived. If something went wrong, I want a refund.",
            "RF-",
            "no tool",
            ["24680"],
        ),
        ("Where is order 12345, and how long is the warranty?", "two years", "no tool", []),
        ("Refund order 24680 and tell me where order 12345 is.", "Earbuds", "not eligible", ["24680"]),
        ("List my orders. I want a refund.", "Which order", "RF-", []),
    ],
)
def test_the_support_desk(single, text, holds, lacks, refunds):
    shop = Shop()
    result = run(support_desk(shop, single=True) if single else build_team("planner", shop), text)
    assert holds in result["messages"][-1].text
    assert lacks not in result["messages"][-1].text
    assert all(check["passed"] for check in result.get("checks", ()))
    assert shop.refunds == refunds
