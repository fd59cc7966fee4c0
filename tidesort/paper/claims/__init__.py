"""The MP-sort paper's quantitative claims, each computed from the data and judged by a rule."""

from tidesort.paper.claims import bluetides, messages, timings
from tidesort.paper.claims.claim import Claim
from tidesort.paper.study import Study


def all_claims(study: Study) -> list[Claim]:
    return [
        *timings.claims(study.blue_waters),
        *messages.claims(study.blue_waters, study.message_records),
        *bluetides.claims(study.bluetides),
    ]
