# Kubernetes accepts this, but its spread constraint has no labelSelector, and so spreads nothing.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: inference
spec:
  replicas: 3
  selector:
    matchLabels: {app: inference}
  template:
    metadata:
      labels: {app: inference}
    spec:
      containers:
        - name: server
          image: registry.example.com/inference:1.4
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: example.com/gpu, operator: Exists}
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 80
              preference:
                matchExpressions:
                  - {key: example.com/gpu, operator: In, values: [large]}
            - weight: 20
              preference:
                matchExpressions:
                  - {key: topology.kubernetes.io/zone, operator: In, values: [west-a]}
