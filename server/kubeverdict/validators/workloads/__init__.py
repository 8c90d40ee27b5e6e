"""The rules of the objects that make Pods: apps/v1, batch/v1 and ReplicationController. Private."""
