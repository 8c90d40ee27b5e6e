"""The rules and warnings of Pods, pod templates and their fragments. Private."""
