"""The MP-sort paper's quantitative claims, each computed from the data and judged by a rule."""

from tidesort.analysis.study import Study
from tidesort.claims import bluetides, messages, timings
from tidesort.claims.claim import Claim


def all_claims(study: Study) -> list[Claim]:
    return [
        *timings.claims(study.blue_waters),
        *messages.claims(study.blue_waters, study.message_records),
        *bluetides.claims(study.bluetides),
    ]
