apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: kubeverdict
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: kubeverdict
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 60
  behavior:
    # Callers may take --max-connection-age to find a new replica. Until then it relieves nobody,
    # and adding more would overshoot.
    scaleUp:
      policies:
        - type: Percent
          value: 100
          periodSeconds: 300
