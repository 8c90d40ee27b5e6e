# Kubernetes accepts this, but on cluster.yaml one of its Pods would stay Pending.
apiVersion: batch/v1
kind: Job
metadata:
  name: training
spec:
  parallelism: 3
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: trainer
          image: registry.example.com/trainer:2.1
          resources:
            limits:
              example.com/gpu: 2
