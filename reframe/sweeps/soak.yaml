# Every node sorts new data, checked at each hand-over, until it has had the duration.
# Without nodes and items, a soak takes sets of 16 nodes and up to 70% of their memory.
duration: 1h  # Or --duration.
shapes: 16/8
levels: 1  # Every rank of a set sends to every other.
