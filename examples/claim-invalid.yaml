# Two mistakes: a count beside "All", and a constraint on a request that does not exist.
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: every-gpu
spec:
  devices:
    requests:
      - name: gpus
        exactly:
          deviceClassName: gpu.example.com
          allocationMode: All
          count: 2
    constraints:
      - requests: [gpu]
        matchAttribute: gpu.example.com/model
