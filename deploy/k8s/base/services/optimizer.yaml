apiVersion: apps/v1
kind: Deployment
metadata: { name: optimizer }
spec:
  replicas: 2
  selector: { matchLabels: { app.kubernetes.io/component: optimizer } }
  template:
    metadata: { labels: { app.kubernetes.io/component: optimizer } }
    spec:
      containers:
        - name: reprise
          args: [serve, --only, optimizer, --host, 0.0.0.0, --monitor-port, "9464"]
          env:
            - name: NATS_PASSWORD
              valueFrom: { secretKeyRef: { name: reprise, key: NATS_OPTIMIZER_PASSWORD } }
            - name: REPRISE_NATS_URL
              value: nats://optimizer:$(NATS_PASSWORD)@nats-0.nats:4222,nats-1.nats:4222,nats-2.nats:4222
          resources:
            requests: { cpu: 100m, memory: 192Mi }
            limits: { cpu: "1", memory: 768Mi }
