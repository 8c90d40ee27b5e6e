apiVersion: apps/v1
kind: Deployment
metadata:
  name: kubeverdict
spec:
  # No replicas: each apply would undo the autoscaler's choice.
  selector:
    matchLabels:
      app.kubernetes.io/name: kubeverdict
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  # Callers find a new replica through DNS, whose answers are commonly cached for 30 s.
  minReadySeconds: 30
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kubeverdict
    spec:
      automountServiceAccountToken: false
      # A Service named kubeverdict, given a cluster IP, would inject KUBEVERDICT_* variables.
      enableServiceLinks: false
      # Covers --shutdown-delay and --drain-timeout.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: kubeverdict
          matchLabelKeys: [pod-template-hash]
      containers:
        - name: kubeverdict
          image: kubeverdict:0.1.0
          env:
            - name: KUBEVERDICT_LOG_FORMAT
              value: json
          ports:
            - name: grpc
              containerPort: 50051
            - name: metrics
              containerPort: 9464
          # Over HTTP, because the kubelet's gRPC probe cannot speak TLS.
          readinessProbe:
            httpGet:
              path: /healthz
              port: metrics
            periodSeconds: 5
            timeoutSeconds: 3
          # Patient, because restarting a busy replica only loads the others.
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            # One process uses one core. A CPU limit would only add throttling.
            requests:
              cpu: "1"
              memory: 256Mi
            limits:
              memory: 2Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
