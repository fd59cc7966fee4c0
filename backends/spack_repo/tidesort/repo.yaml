repo:
  namespace: tidesort
  api: v2.0
