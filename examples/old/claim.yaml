apiVersion: resource.k8s.io/v1beta1
kind: ResourceClaim
metadata:
  name: render-gpus
spec:
  devices:
    requests:
      - name: gpus
        deviceClassName: gpu.example.com
        count: 1
