"""For each exercise: other right answers, a hard-coded one, and plausible mistakes with the feedback they need.

An answer is either whole code, or an `(old, new)` edit to the solution's cell.
"""

from dataclasses import dataclass


@dataclass
class Answers:
    right: list
    hard_coded: tuple
    mistakes: list
