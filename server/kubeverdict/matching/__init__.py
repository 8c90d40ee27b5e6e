"""Label selectors, node terms and tolerations: does this match that? Private."""
