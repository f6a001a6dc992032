# Runs that wait for slow tools fill slots and use no CPU, which this cannot see. Prefer KEDA.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: executor }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: executor }
  minReplicas: 2
  maxReplicas: 16
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 300
      policies: [{ type: Pods, value: 1, periodSeconds: 60 }]
  metrics:
    - type: Resource
      resource: { name: cpu, target: { type: Utilization, averageUtilization: 80 } }
