"""The fields of Kubernetes 1.34 that stand beside judged ones, and that no rule looks at.

Knowing them tells `spec.affinty` from `spec.volumes`. A few are in a mirror too, for a warning.
"""

_NAMES = {
    "PodSpec": """
        activeDeadlineSeconds automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks
        hostAliases hostIPC hostNetwork hostPID hostUsers hostname hostnameOverride
        imagePullSecrets os overhead preemptionPolicy priority readinessGates resources
        restartPolicy runtimeClassName schedulerName securityContext serviceAccount
        serviceAccountName setHostnameAsFQDN shareProcessNamespace subdomain
        terminationGracePeriodSeconds volumes""",
    "Container": """
        args command env envFrom image imagePullPolicy lifecycle livenessProbe name ports
        readinessProbe resizePolicy restartPolicy restartPolicyRules securityContext startupProbe
        stdin stdinOnce terminationMessagePath terminationMessagePolicy tty volumeDevices
        volumeMounts workingDir""",
    "EphemeralContainer": "targetContainerName",
    "ResourceRequirements": "limits requests",
    "DeploymentSpec": """
        minReadySeconds paused progressDeadlineSeconds replicas revisionHistoryLimit strategy""",
    "StatefulSetSpec": """
        minReadySeconds ordinals persistentVolumeClaimRetentionPolicy podManagementPolicy replicas
        revisionHistoryLimit serviceName updateStrategy volumeClaimTemplates""",
    "DaemonSetSpec": "minReadySeconds revisionHistoryLimit updateStrategy",
    "ReplicaSetSpec": "minReadySeconds replicas",
    "JobSpec": """
        activeDeadlineSeconds backoffLimit backoffLimitPerIndex completionMode completions
        managedBy manualSelector maxFailedIndexes parallelism podFailurePolicy podReplacementPolicy
        selector successPolicy suspend ttlSecondsAfterFinished""",
    "CronJobSpec": """
        concurrencyPolicy failedJobsHistoryLimit schedule startingDeadlineSeconds
        successfulJobsHistoryLimit suspend timeZone""",
    "PodStatus": """
        conditions containerStatuses ephemeralContainerStatuses extendedResourceClaimStatus hostIP
        hostIPs initContainerStatuses message nominatedNodeName observedGeneration podIP podIPs
        qosClass reason resize resourceClaimStatuses startTime""",
    **dict.fromkeys(
        ("Pod", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob"), "status"
    ),
}

UNJUDGED = {message: frozenset(names.split()) for message, names in _NAMES.items()}
"""By the name of the mirror."""
