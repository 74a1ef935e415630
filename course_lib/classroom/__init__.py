"""Labs: `check`, `hint` and `progress` in a notebook, and what the `course` command needs to build and mark them."""

from course_lib.classroom.in_notebook import check, hint, progress

__all__ = ["check", "hint", "progress"]
