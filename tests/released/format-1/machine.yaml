format: 1
name: Universität
nodes:
  value: 1
  source: The most in any run
cores:
  value: 2
  source: The most in any run
topology:
  value: flat
  source: Assumed
bandwidth:
  value: 25 GB/s
  source: 'Assumed, as on lumi: nothing here depends on it'
latency:
  value: 1800 ns
  source: 'Assumed, as on lumi: nothing here depends on it'
message_cost:
  value: 1800 ns
  source: 'Assumed, as on lumi: nothing here depends on it'
comparison:
  value: 7.052 ns
  source: Fitted to 3 points (measured, Universität)
vector_sort:
  value: 0.68 ns
  source: 'Assumed, as on lumi: nothing here depends on it'
merge:
  value: 5.882 ns
  source: Fitted to 3 points (measured, Universität)
copy_rate:
  value: 2.209 GB/s
  source: Fitted to 3 points (measured, Universität)
fitted_ranks:
  value: 2
  source: The most in any run
