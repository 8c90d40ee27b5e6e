"""Valid Pods, workloads and fragments that will not do what their authors meant.

Where one object cannot tell a fault from a correct use, nothing is said.
"""
