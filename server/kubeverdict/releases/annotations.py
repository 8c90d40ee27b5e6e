"""The annotations that are read of a cluster's objects, and so are kept in a snapshot."""

BIND_COMPLETED = "pv.kubernetes.io/bind-completed"
CLASS_ANNOTATION = "volume.beta.kubernetes.io/storage-class"
ENFORCE_SECRETS = "kubernetes.io/enforce-mountable-secrets"
IS_DEFAULT_CLASS = (
    "storageclass.kubernetes.io/is-default-class",
    "storageclass.beta.kubernetes.io/is-default-class",
)
MIGRATED_PLUGINS = "storage.alpha.kubernetes.io/migrated-plugins"
MIRROR = "kubernetes.io/config.mirror"
SELECTED_NODE = "volume.kubernetes.io/selected-node"
