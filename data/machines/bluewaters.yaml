# Blue Waters' Cray XE6 nodes. docs/simulation.md explains each field, and the calibration.
format: 1
name: bluewaters
nodes:
  value: 22500
  source: "Published, Feng et al. (2015), section 1: 20,250 nodes are 90% of the machine"
cores:
  value: 32
  source: "Published, Feng et al. (2015), section 3"
topology:
  value: torus
  source: "Published, Feng et al. (2015), appendix: a 3D torus of Gemini routers"
bandwidth:
  value: 6 GB/s
  source: "Published, Shan et al. (2011): about the peak that a node injects into Gemini"
latency:
  value: 1 us
  source: "Published, Vishnu et al. (2011): 0.9 to 1.24 us for a put or a get between nodes"
message_cost:
  value: 43.8 us
  source: "Tuned, so that the exchange of the published 100K run at 1,024 ranks takes its 1.40 s"
comparison:
  value: 40.5 ns
  source: "Tuned, so that the first sort of that run takes its 0.067 s"
vector_sort:
  value: 4.9 ns
  source: >-
    Modelled: 1.45 ns measured on a Zen 3 core held to SSE4, times 3.4, which is how much longer
    MP-sort's first sort took in that run than on that core
merge:
  value: 4.8 ns
  source: "Modelled: 1.4 ns measured on that core, times 3.4"
copy_rate:
  value: 1.6 GB/s
  source: "Modelled: Feng et al.'s 102.4 GB/s a node, over 32 cores that read and write"
fitted_ranks:
  value: 1024
  source: "The one run that these values are tuned on"
