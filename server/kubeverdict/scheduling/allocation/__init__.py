"""Finds devices for a Pod's claims, as kube-scheduler does, and says why there are none."""
