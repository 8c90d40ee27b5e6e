"""Estimates the most that evaluating an expression can cost, exactly as kube-apiserver does."""
