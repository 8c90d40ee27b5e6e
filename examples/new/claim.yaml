# Valid as a new claim, but not as a change to the one in ../old: a claim's spec is immutable.
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: render-gpus
spec:
  devices:
    requests:
      - name: gpus
        exactly:
          deviceClassName: gpu.example.com
          count: 4
