"""What is read of the objects in a snapshot of a cluster."""

from itertools import chain

from kubeverdict.releases.annotations import (
    BIND_COMPLETED,
    CLASS_ANNOTATION,
    ENFORCE_SECRETS,
    IS_DEFAULT_CLASS,
    MIGRATED_PLUGINS,
    MIRROR,
    SELECTED_NODE,
)

FOR_FILTERS = {
    "ObjectMeta": "creationTimestamp deletionTimestamp labels name namespace ownerReferences uid",
    "OwnerReference": "controller kind name uid",
    "PodSpec": "affinity containers hostNetwork initContainers nodeName overhead resources volumes",
    "Container": "name ports resources restartPolicy",
    "ContainerPort": "containerPort hostIP hostPort protocol",
    "Affinity": "podAntiAffinity",
    "PodAntiAffinity": "requiredDuringSchedulingIgnoredDuringExecution",
    "PodStatus": "conditions containerStatuses initContainerStatuses phase",
    "PodCondition": "reason type",
    "ContainerStatus": "allocatedResources name resources",
    "Namespace": "metadata",
    "NodeSpec": "taints unschedulable",
    "NodeStatus": "allocatable capacity nodeInfo",
    "NodeSystemInfo": "kubeletVersion",
    "Taint": "effect key value",
    "DeviceClaim": "constraints requests",
    "DeviceClassSpec": "extendedResourceName extendedResourceRequest selectors",
    "DeviceAllocationResult": "results",
    "ResourceClaimStatus": "allocation reservedFor",
    "VolumeSource": "awsElasticBlockStore azureDisk cinder ephemeral gcePersistentDisk iscsi "
    "persistentVolumeClaim portworxVolume rbd",
    "EphemeralVolumeSource": "",
    "ISCSIVolumeSource": "iqn readOnly",
    "RBDVolumeSource": "image monitors pool readOnly",
    "PersistentVolumeClaimStatus": "phase",
    "PersistentVolumeSpec": "accessModes capacity claimRef nodeAffinity storageClassName "
    "volumeAttributesClassName volumeMode",
    "PersistentVolumeSource": "awsElasticBlockStore azureDisk cinder csi gcePersistentDisk "
    "portworxVolume",
    "CSIPersistentVolumeSource": "driver volumeHandle",
    "PersistentVolumeStatus": "phase",
    "StorageClass": "allowedTopologies metadata provisioner volumeBindingMode",
    "CSIDriverSpec": "preventPodSchedulingIfMissing storageCapacity",
    "CSINode": "metadata spec",
    "CSINodeDriver": "allocatable name topologyKeys",
    "VolumeAttachment": "metadata spec",
    "VolumeAttachmentSource": "persistentVolumeName",
}
"""JSON names, by the name of the mirror. A mirror that no table here has is read in full.

A test holds it to what the filters declare, so that reading a snapshot need not load them.
"""

FOR_REFERENCES = {
    "ContainerPort": "name",
    "ReplicationController": "metadata spec",
    "ReplicationControllerSpec": "replicas template",
    "Deployment": "metadata spec",
    "DeploymentSpec": "replicas template",
    "StatefulSet": "metadata spec",
    "StatefulSetSpec": "replicas template",
    "DaemonSet": "metadata spec",
    "DaemonSetSpec": "template",
    "ReplicaSet": "metadata spec",
    "ReplicaSetSpec": "replicas template",
    "Job": "metadata spec",
    "JobSpec": "template",
    "CronJob": "metadata spec",
    "CronJobSpec": "jobTemplate",
    "Service": "metadata spec",
    "ServiceSpec": "ports type",
    "ServicePort": "name port",
    "ConfigMap": "binaryData data metadata",
    "Secret": "data metadata stringData type",
    "Role": "metadata",
    "ClusterRole": "metadata",
}

_WEBHOOK = "matchPolicy name namespaceSelector objectSelector rules"
FOR_ADMISSION = {
    "Namespace": "status",
    "NamespaceStatus": "phase",
    "PriorityClass": "globalDefault metadata preemptionPolicy value",
    "StorageClass": "allowVolumeExpansion",
    "PersistentVolumeClaimStatus": "allocatedResources currentVolumeAttributesClassName",
    "ServiceSpec": "allocateLoadBalancerNodePorts",
    "ServicePort": "nodePort",
    "JobSpec": "completions parallelism suspend",
    "ValidatingAdmissionPolicy": "metadata spec",
    "ValidatingAdmissionPolicySpec": "matchConstraints",
    "MutatingAdmissionPolicySpec": "matchConstraints",
    "MutatingWebhook": _WEBHOOK,
    "ValidatingWebhook": _WEBHOOK,
}

FOR_PREEMPTION = {
    "PodSpec": "priority",
    "PodStatus": "nominatedNodeName startTime",
    "PodDisruptionBudgetSpec": "selector",
    "PodDisruptionBudgetStatus": "disruptedPods disruptionsAllowed",
}

FOR_ROLLOUTS = {
    "PodCondition": "status",
    "StatefulSet": "status",
    "StatefulSetStatus": "updateRevision",
}

FOR_DRAINS = {
    "PodDisruptionBudgetSpec": "unhealthyPodEvictionPolicy",
    "PodDisruptionBudgetStatus": "currentHealthy desiredHealthy",
}


def _joined(*parts: dict[str, str]) -> dict[str, set[str]]:
    return {
        mirror: {name for part in parts for name in part.get(mirror, "").split()}
        for mirror in chain(*parts)
    }


_PARTS = (FOR_FILTERS, FOR_PREEMPTION, FOR_ROLLOUTS, FOR_DRAINS, FOR_REFERENCES, FOR_ADMISSION)
SNAPSHOT_FIELDS = _joined(*_PARTS)

OF_ONE_REPLICA = {
    "ObjectMeta": ("creationTimestamp", "name", "uid"),
    "PodSpec": ("nodeName",),
    "Volume": ("name",),  # That of the token has a random end.
    "PodStatus": ("startTime",),
}
"""Of what is read of a Pod, all else is usually alike in those of one controller."""

# `why` and a drain read more, but only of what they ask about: Pending Pods, the Pods of a drained
# node, and workloads. Even that has no image, variable, command or probe.
ALL = "*"
TO_PLACE_IT = {
    "PodSpec": "nodeSelector preemptionPolicy priorityClassName resourceClaims runtimeClassName "
    "schedulerName schedulingGates schedulingGroup tolerations topologySpreadConstraints "
    "workloadRef",
    "Affinity": ALL,
    "EphemeralVolumeSource": ALL,
}
OF_A_POD = {
    "PodStatus": "extendedResourceClaimStatus resourceClaimStatuses",
    "PodCondition": "message",
    "ContainerStatus": "state",
    "ContainerState": "running waiting",
    "ContainerStateRunning": "",
}
_WORKLOAD_STATUS = "conditions replicas"
OF_A_WORKLOAD = {
    "PodSpec": "activeDeadlineSeconds hostIPC hostPID hostUsers os restartPolicy securityContext "
    "serviceAccountName",
    "Container": "securityContext volumeDevices volumeMounts",
    "PodAntiAffinity": ALL,
    "VolumeSource": ALL,
    "ISCSIVolumeSource": ALL,
    "RBDVolumeSource": ALL,
    "ReplicationController": "status",
    "ReplicationControllerSpec": "selector",
    "ReplicationControllerStatus": _WORKLOAD_STATUS,
    "Deployment": "status",
    "DeploymentSpec": "paused selector",
    "DeploymentStatus": _WORKLOAD_STATUS,
    "ReplicaSet": "status",
    "ReplicaSetSpec": "selector",
    "ReplicaSetStatus": _WORKLOAD_STATUS,
    "StatefulSet": "status",
    "StatefulSetSpec": "ordinals podManagementPolicy selector serviceName volumeClaimTemplates",
    "StatefulSetStatus": f"{_WORKLOAD_STATUS} readyReplicas",
    "DaemonSet": "status",
    "DaemonSetSpec": "selector",
    "DaemonSetStatus": "conditions currentNumberScheduled desiredNumberScheduled",
    "Job": "status",
    "JobSpec": "completionMode manualSelector selector",
    "JobStatus": "active conditions failed succeeded",
}
DETAILED_FIELDS = {
    "Pod": _joined(*_PARTS, TO_PLACE_IT, OF_A_POD),
    "workload": _joined(*_PARTS, TO_PLACE_IT, OF_A_WORKLOAD),
}
DETAILED_ANNOTATIONS = {"Pod": (MIRROR,)}

ANNOTATIONS = {
    "CSINode": (MIGRATED_PLUGINS,),
    "PersistentVolume": (CLASS_ANNOTATION,),
    "PersistentVolumeClaim": (BIND_COMPLETED, CLASS_ANNOTATION, SELECTED_NODE),
    "ServiceAccount": (ENFORCE_SECRETS,),
    "StorageClass": IS_DEFAULT_CLASS,
}
"""By kind. No others are kept, since one may be a copy of the whole object."""

KEYS_ONLY = {"ConfigMap": ("binaryData", "data"), "Secret": ("data", "stringData")}
"""By kind, the maps whose values are dropped."""

TRIMMED = "kubeverdict/trimmed"
"""An annotation on each object that `kubeverdict snapshot` has cut down."""
FORBIDDEN = "kubeverdict/forbidden"
"""As an apiVersion, it says that whoever took the snapshot may not list the kind."""
LOST = "kubeverdict/lost"
"""As an apiVersion, it tells a server that the command could not read all of the kind."""
