# The API server stores this Deployment, and the quota then refuses one of its Pods.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  namespace: store
spec:
  replicas: 3
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
        - name: worker
          image: example.com/worker:1
          resources:
            requests: {memory: 3Gi}
