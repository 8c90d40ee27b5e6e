apiVersion: example.com/v1
kind: ModelServer
metadata:
  name: chat
spec:
  image: registry.example.com/chat:1.0
  replicas: 3
  resources:
    limits: {example.com/gpu: 1}
