apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kubeverdict
spec:
  maxUnavailable: 1
  # A replica that serves nobody should not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: kubeverdict
