# The API server refuses this Deployment: its request is above its limit.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: store
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: example.com/web:1
          resources:
            requests: {memory: 2Gi}
            limits: {memory: 1Gi}
