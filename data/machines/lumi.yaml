# LUMI's CPU partition. Nothing here has been checked against a run on LUMI.
format: 1
name: lumi
nodes:
  value: 1536
  source: "Published, LUMI's user documentation, 'LUMI-C': six groups of 256 nodes, before it grew"
cores:
  value: 128
  source: "Published, same page: two AMD EPYC 7763 (Zen 3) a node"
topology:
  value: flat
  source: >-
    Modelled: LUMI's documentation, 'Network and interconnect', gives a dragonfly of at most three
    switch hops, whose adaptive routing is taken as free of contention
bandwidth:
  value: 25 GB/s
  source: "Published, same page: one Slingshot-11 NIC of 200 Gb/s per node"
latency:
  value: 1.8 us
  source: "Assumed, as usual for Slingshot"
message_cost:
  value: 1.8 us
  source: "Assumed: one latency a message, for want of a published all-to-all to tune on"
comparison:
  value: 12 ns
  source: "Measured on another Zen 3 core at 2.45 GHz: MP-sort's first sort of 100K keys"
vector_sort:
  value: 0.68 ns
  source: "Measured on that core: vqsort of 100K keys with AVX2"
merge:
  value: 1.4 ns
  source: "Measured on that core: the finish phase at 2 ranks"
copy_rate:
  value: 1.6 GB/s
  source: "Modelled: the documented 204.8 GB/s a socket, over 64 cores that read and write"
