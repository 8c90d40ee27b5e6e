apiVersion: v1
kind: Service
metadata:
  name: kubeverdict
spec:
  # Headless: behind a cluster IP, all the calls of a gRPC channel would reach one replica.
  clusterIP: None
  selector:
    app.kubernetes.io/name: kubeverdict
  ports:
    - name: grpc
      port: 50051
    - name: metrics
      port: 9464
