apiVersion: apps/v1
kind: Deployment
metadata: { name: analyzer }
spec:
  replicas: 2
  selector: { matchLabels: { app.kubernetes.io/component: analyzer } }
  template:
    metadata: { labels: { app.kubernetes.io/component: analyzer } }
    spec:
      containers:
        - name: reprise
          args: [serve, --only, analyzer, --host, 0.0.0.0, --monitor-port, "9464"]
          env:
            - name: NATS_PASSWORD
              valueFrom: { secretKeyRef: { name: reprise, key: NATS_ANALYZER_PASSWORD } }
            - name: REPRISE_NATS_URL
              value: nats://analyzer:$(NATS_PASSWORD)@nats-0.nats:4222,nats-1.nats:4222,nats-2.nats:4222
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { cpu: "2", memory: 1536Mi }
