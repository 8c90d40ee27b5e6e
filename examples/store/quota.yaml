apiVersion: v1
kind: ResourceQuota
metadata:
  name: team
  namespace: store
spec:
  hard: {requests.memory: 8Gi}
