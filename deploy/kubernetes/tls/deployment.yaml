apiVersion: apps/v1
kind: Deployment
metadata:
  name: kubeverdict
spec:
  template:
    spec:
      containers:
        - name: kubeverdict
          env:
            - name: KUBEVERDICT_TLS_CERT
              value: /etc/kubeverdict/tls.crt
            - name: KUBEVERDICT_TLS_KEY
              value: /etc/kubeverdict/tls.key
          volumeMounts:
            # The whole folder: a file mounted by subPath is never renewed.
            - name: tls
              mountPath: /etc/kubeverdict
              readOnly: true
      volumes:
        - name: tls
          secret:
            secretName: kubeverdict-tls
