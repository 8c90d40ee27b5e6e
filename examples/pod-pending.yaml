# Kubernetes accepts this, but on cluster.yaml it would stay Pending.
apiVersion: v1
kind: Pod
metadata:
  name: indexer
spec:
  containers:
    - name: indexer
      image: registry.example.com/indexer:1.4
      resources:
        requests:
          cpu: 48
