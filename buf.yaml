version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
    - COMMENTS
breaking:
  # Callers compile the stubs, so names count as well as numbers.
  use:
    - FILE
