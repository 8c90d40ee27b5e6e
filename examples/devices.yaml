# What a DRA driver adds to examples/cluster.yaml, and a claim that holds one of its devices.
apiVersion: v1
kind: List
items:
  - apiVersion: resource.k8s.io/v1
    kind: DeviceClass
    metadata: {name: gpu.example.com}
    spec:
      selectors:
        - cel: {expression: device.driver == "gpu.example.com"}
  - apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: gpu-1}
    spec:
      driver: gpu.example.com
      nodeName: gpu-1
      pool: {name: gpu-1, generation: 1, resourceSliceCount: 1}
      devices:
        - {name: card-0, capacity: {memory: {value: 80Gi}}}
        - {name: card-1, capacity: {memory: {value: 80Gi}}}
        - {name: card-2, capacity: {memory: {value: 24Gi}}}
  - apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: gpu-2}
    spec:
      driver: gpu.example.com
      nodeName: gpu-2
      pool: {name: gpu-2, generation: 1, resourceSliceCount: 1}
      devices:
        - {name: card-0, capacity: {memory: {value: 24Gi}}}
        - {name: card-1, capacity: {memory: {value: 24Gi}}}
  - apiVersion: resource.k8s.io/v1
    kind: ResourceClaim
    metadata: {name: render, namespace: studio}
    spec:
      devices:
        requests:
          - {name: gpu, exactly: {deviceClassName: gpu.example.com}}
    status:
      allocation:
        devices:
          results:
            - {request: gpu, driver: gpu.example.com, pool: gpu-1, device: card-0}
      reservedFor:
        - {resource: pods, name: render, uid: 6f1c0c1e-5d0b-4c57-9d53-0b6f0f6f3a11}
