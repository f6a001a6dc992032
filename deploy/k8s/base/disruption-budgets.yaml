# PostgreSQL has none: it is one pod, and runs do not wait for it.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: nats }
spec:
  maxUnavailable: 1
  selector: { matchLabels: { app.kubernetes.io/component: nats } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: gateway }
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: { matchLabels: { app.kubernetes.io/component: gateway } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: analyzer }
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: { matchLabels: { app.kubernetes.io/component: analyzer } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: optimizer }
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: { matchLabels: { app.kubernetes.io/component: optimizer } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: executor }
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: { matchLabels: { app.kubernetes.io/component: executor } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: learner }
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: { matchLabels: { app.kubernetes.io/component: learner } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: agent }
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: { matchLabels: { app.kubernetes.io/component: agent } }
