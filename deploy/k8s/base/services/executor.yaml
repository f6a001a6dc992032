apiVersion: apps/v1
kind: Deployment
metadata: { name: executor }
spec:
  # The autoscaler owns `replicas`.
  selector: { matchLabels: { app.kubernetes.io/component: executor } }
  template:
    metadata: { labels: { app.kubernetes.io/component: executor } }
    spec:
      # The pod's first process then reaps what stdio servers leave behind.
      shareProcessNamespace: true
      containers:
        - name: reprise
          args: [serve, --only, executor, --host, 0.0.0.0, --monitor-port, "9464"]
          env:
            - name: NATS_PASSWORD
              valueFrom: { secretKeyRef: { name: reprise, key: NATS_EXECUTOR_PASSWORD } }
            - name: REPRISE_NATS_URL
              value: nats://executor:$(NATS_PASSWORD)@nats-0.nats:4222,nats-1.nats:4222,nats-2.nats:4222
            - name: REPRISE_SECRET_KEY
              valueFrom: { secretKeyRef: { name: reprise, key: REPRISE_SECRET_KEY } }
            - name: REPRISE_ENCRYPTION_KEYS
              valueFrom: { secretKeyRef: { name: reprise, key: REPRISE_ENCRYPTION_KEYS } }
          envFrom:
            # The variables that mcpServers and decisions.webhook name.
            - secretRef: { name: reprise-executor, optional: true }
          resources:
            requests: { cpu: "1", memory: 1Gi }
            # No CPU limit: a quota would stall every tenant's runs for one tenant's endless loop.
            limits: { memory: 4Gi }
