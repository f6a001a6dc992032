apiVersion: apps/v1
kind: Deployment
metadata: { name: learner }
spec:
  replicas: 2
  selector: { matchLabels: { app.kubernetes.io/component: learner } }
  template:
    metadata: { labels: { app.kubernetes.io/component: learner } }
    spec:
      containers:
        - name: reprise
          args: [serve, --only, learner, --host, 0.0.0.0, --monitor-port, "9464"]
          env:
            - name: NATS_PASSWORD
              valueFrom: { secretKeyRef: { name: reprise, key: NATS_LEARNER_PASSWORD } }
            - name: REPRISE_NATS_URL
              value: nats://learner:$(NATS_PASSWORD)@nats-0.nats:4222,nats-1.nats:4222,nats-2.nats:4222
            - name: DATABASE_PASSWORD
              valueFrom: { secretKeyRef: { name: reprise, key: DATABASE_PASSWORD } }
            - name: REPRISE_DATABASE_URL
              value: postgres://reprise:$(DATABASE_PASSWORD)@postgres:5432/reprise
          envFrom:
            # The variables that learning.embeddings names.
            - secretRef: { name: reprise-learner, optional: true }
          resources:
            requests: { cpu: 250m, memory: 768Mi }
            limits: { cpu: "2", memory: 2Gi }
