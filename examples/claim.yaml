# Two GPUs with at least 40 GiB of memory each.
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: training-gpus
spec:
  devices:
    requests:
      - name: gpus
        exactly:
          deviceClassName: gpu.example.com
          count: 2
          selectors:
            - cel:
                expression: device.capacity["gpu.example.com"].memory.compareTo(quantity("40Gi")) >= 0
