apiVersion: apps/v1
kind: Deployment
metadata: { name: agent }
spec:
  replicas: 2
  selector: { matchLabels: { app.kubernetes.io/component: agent } }
  template:
    metadata: { labels: { app.kubernetes.io/component: agent } }
    spec:
      containers:
        - name: reprise
          args: [serve, --only, agent, --host, 0.0.0.0, --monitor-port, "9464"]
          env:
            - name: NATS_PASSWORD
              valueFrom: { secretKeyRef: { name: reprise, key: NATS_AGENT_PASSWORD } }
            - name: REPRISE_NATS_URL
              value: nats://agent:$(NATS_PASSWORD)@nats-0.nats:4222,nats-1.nats:4222,nats-2.nats:4222
          envFrom:
            # The variables that models names.
            - secretRef: { name: reprise-agent, optional: true }
          resources:
            requests: { cpu: 100m, memory: 192Mi }
            limits: { cpu: "1", memory: 768Mi }
