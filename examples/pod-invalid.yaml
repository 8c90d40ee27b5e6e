# Every field has the right type, and kube-apiserver still refuses it.
apiVersion: v1
kind: Pod
metadata:
  name: trainer
spec:
  containers:
    - name: trainer
      image: registry.example.com/trainer:2.1
      volumeMounts:
        - {name: dataset, mountPath: /data}
  volumes:
    - name: datasets
      persistentVolumeClaim: {claimName: datasets}
