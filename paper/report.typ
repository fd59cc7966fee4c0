// The prose. Every number comes from the data, through fact() and results().
#import "layout.typ": fact, report, results

#show: report.with(
  title: "tidesort, and the MP-sort paper reproduced",
  abstract: [
    Feng, Straka, Di Matteo and Croft timed MP-sort on up to #fact("most-ranks") ranks of Blue
    Waters. We draw their table and figures again from their #fact("runs") raw runs, and compute
    #fact("claims") quantitative claims from the same data and from runs of our own:
    #fact("claims-holding") hold, #fact("claims-in-part") hold in part, and
    #fact("claims-differing") differ. Their main finding is that one all-to-all exchange takes
    nearly all the time at scale; in their data its share is #fact("exchange-share"). tidesort
    starts from that finding. It is an exact, stable sort with #fact("backends") backends, and a
    harness that verifies and times them.
  ],
)

= Method

An array is spread over the ranks of a parallel job. The sort must leave each rank with as many
items as it asked for, in key order, with equal keys in their first order. There is then one right
output, and every backend must produce it byte for byte. MP-sort gets there in these steps. The
paper's name for each is in brackets.

/ Local sort (LocalSort1): Each rank sorts its own items.
/ Splitters (FindEdges): The ranks agree on the keys at which the output passes from one rank to
  the next.
/ Layout (SolveLayout): They share out the items whose key equals a splitter, so that every count
  comes out exactly.
/ Exchange: Each item travels to its rank.
/ Finish (LocalSort2): Each rank puts what it received in order.

The `paper` backend is that algorithm as written, with a stable local sort. The `merge` backend is
the kind of parallel merge sort that MP-sort replaced. The `mpi` and `shmem` backends are one tuned
algorithm over MPI and OpenSHMEM. It sorts only once: its first step scatters the items into buckets
that all ranks share, and its last step sorts each bucket. On many ranks it moves items in several
levels, so that no rank has to send to all the others, and a node's ranks combine small messages.

A time runs from a barrier until the last rank ends. It leaves out making the input and checking
the output. After every repetition, a verifier that shares no code with the sort checks order,
counts and content. Our times are medians over the repetitions after the first. Beside Blue Waters
we use the first, cold sort, since that is what its authors timed. A run with more ranks than cores
gives counts, and never times.

Every table and figure names the origin of its numbers. _Published_ ones are the authors'.
_Measured_ ones come from real runs, _simulated_ ones from the same program on a simulated machine,
and _modelled_ ones from a formula. No line joins points of different origin. `make paper` builds
this report from the project's `data` folder, and leaves out a section that has no data.

#results()

#heading(numbering: none)[Credit]

The published timings are those of Yu Feng, Mark Straka, Tiziana Di Matteo and Rupert Croft,
_MP-sort: Sorting at Scale on Blue Waters -- for a Cosmological Simulation_. They released the raw
data with their source code, at #link("https://github.com/rainwoodman/MP-sort"), which made this
check possible. The probes follow Vishnu, ten Bruggencate and Olson, and Shan and others, who
measured Cray's Gemini network. The timelines follow Anderson, Brodowicz, Kulkarni and Sterling.
Speedup and efficiency across sites, and shares by speed, follow Groen, Portegies Zwart, Ishiyama
and Makino. The project's citation file has the titles.
