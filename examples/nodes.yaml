# As `kubectl get nodes -o yaml` prints them, less what ranking does not read.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: cpu-1
      labels: {topology.kubernetes.io/zone: west-a}
  - apiVersion: v1
    kind: Node
    metadata:
      name: gpu-1
      labels: {topology.kubernetes.io/zone: west-a, example.com/gpu: small}
  - apiVersion: v1
    kind: Node
    metadata:
      name: gpu-2
      labels: {topology.kubernetes.io/zone: west-a, example.com/gpu: large}
  - apiVersion: v1
    kind: Node
    metadata:
      name: gpu-3
      labels: {topology.kubernetes.io/zone: west-b, example.com/gpu: large}
    spec:
      taints:
        - {key: example.com/repair, effect: NoSchedule}
