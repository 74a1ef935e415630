"""A stand-in for a language model. docs/simulator.md says what it understands, and training/ how it learns.

It is a function of the request alone: no state, no randomness, and no knowledge of any particular team.

    messages → dialogue → clauses and their acts → goals → fit and slots → one step for each goal → reply

To read it, start at `policy`, which picks the part to play.
"""

from course_lib.fake.simulator.policy import answer_to, simulate

__all__ = ["answer_to", "simulate"]
