"""A claim, and the rules that judge it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

ClaimVerdict = Literal["holds", "holds in part", "differs", "not checked"]

# The paper rounds freely, so a value agrees with it when it is this close.
ROUNDING = 0.10
# Growth is "linear" when the exponent of a power law is this close to 1.
LINEAR = 0.25
# A time is "flat" when it grows by no more than this while the load grows a hundredfold.
FLAT = 1.5
# The Kolmogorov distance within which a histogram "roughly follows" a law.
FOLLOWS = 0.05

RULES = (
    f"A value holds when it is within {ROUNDING:.0%} of the claimed one, and a bound when it is "
    f"met. Growth is linear when the fitted exponent is within {LINEAR} of one, and flat when it "
    f"is at most {FLAT}x. A histogram follows a law when their cumulative distributions are "
    f"within {FOLLOWS}. A claim holds in part when only some of its cases do. These rules are ours."
)


@dataclass(frozen=True)
class Claim:
    """`name` is for look-up, and `section` is the paper's. `origin` is that of the data used."""

    name: str
    section: str
    subject: str
    claimed: str
    computed: str
    verdict: ClaimVerdict
    origin: str = "published"


def judge(cases: Iterable[object]) -> ClaimVerdict:
    """The verdict on a claim whose cases are each true or false."""
    results = [bool(case) for case in cases]
    if not results:
        return "not checked"
    return "holds" if all(results) else "holds in part" if any(results) else "differs"


def agrees(computed: float, claimed: float) -> bool:
    return abs(computed - claimed) <= ROUNDING * claimed
