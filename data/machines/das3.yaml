# Centres joined by wide-area links, with the DAS-3 figures of Groen, Portegies Zwart, Ishiyama and
# Makino, "High Performance Gravitational N-body Simulations on a Planet-wide Distributed
# Supercomputer". Only the links are theirs: the sizes and the cores are placeholders. Each centre
# has the full wide-area bandwidth here, where the paper divides it among the other centres.
format: 1
name: das3
nodes: {value: 64, source: "Assumed: up to eight centres"}
cores: {value: 1, source: "Assumed: the paper's link figures are for one process"}
topology: {value: flat, source: Assumed}
bandwidth: {value: 0.1GB/s, source: "Published, Table 6: 1.0e8 bytes per second within a centre"}
latency: {value: 50us, source: "Published, Table 6: half of a 1.0e-4 s round trip"}
message_cost: {value: 1us, source: Assumed}
comparison: {value: 40.5ns, source: "Assumed: a core of the time, as in bluewaters"}
vector_sort: {value: 4.9ns, source: "Assumed: likewise"}
merge: {value: 4.8ns, source: "Assumed: likewise"}
copy_rate: {value: 1.6GB/s, source: "Assumed: likewise"}
groups:
  nodes: {value: 8, source: Assumed}
  bandwidth: {value: 50MB/s, source: "Published, Table 6: 5.0e7 bytes per second; here, for each centre's link"}
  latency: {value: 1.5ms, source: "Published, Table 6: half of a 3.0e-3 s round trip"}
