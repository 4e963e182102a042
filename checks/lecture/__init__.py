"""The lecture notes, made executable: what they rightly say, and what is tempting but false.

PSL is section 3.4 of UIUC's Practical Statistical Learning. W5 is a week-5 lecture on
regularisation that works on the diabetes data.
"""

from lassocheck.checks.lecture import counterexamples, facts
from lassocheck.checks.lecture.statement import Confirmation, LectureStatement, notes_in

__all__ = ["COUNTEREXAMPLES", "FACTS", "Confirmation", "LectureStatement"]

FACTS = notes_in(facts)
COUNTEREXAMPLES = notes_in(counterexamples)
