apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backups.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Backup, plural: backups}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [database]
              properties:
                database: {type: string}
                target: {type: string, enum: [bucket, volume], default: bucket}
                bucket: {type: string, pattern: "^[a-z0-9-]+$"}
                keep: {type: integer, minimum: 1, default: 7}
                keepAtLeast: {type: integer, default: 1}
              x-kubernetes-validations:
                - rule: self.target != 'bucket' || has(self.bucket)
                  message: a backup to a bucket needs the bucket's name
                - rule: self.keepAtLeast <= self.keep
                  message: keepAtLeast is at most keep
