# A made-up machine for checking the model: the cores of lumi, on links of a hundredth its speed.
nodes: 320
cores: 4
topology: flat
bandwidth: 0.25 GB/s
latency: 1.8 us
message_cost: 30 us
comparison: 12 ns
vector_sort: 0.68 ns
merge: 1.4 ns
copy_rate: 1.6 GB/s
