# Each tenant has a consumer of its own, so KEDA's NATS scaler, which watches one, does not fit.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: { name: executor }
spec:
  scaleTargetRef: { name: executor }
  minReplicaCount: 2
  maxReplicaCount: 16
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          stabilizationWindowSeconds: 300
          policies: [{ type: Pods, value: 1, periodSeconds: 60 }]
  # The larger of the two answers wins, and CPU goes on adding executors while the backlog cannot be read.
  triggers:
    - type: metrics-api
      metricType: AverageValue
      metadata:
        url: http://executor.reprise.svc:9464/backlog
        # Runs that hold a slot or wait for one. The target is three quarters of executor.slots.
        valueLocation: layer_ready
        targetValue: "24"
    - type: cpu
      metricType: Utilization
      metadata: { value: "80" }
