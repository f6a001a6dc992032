apiVersion: apps/v1
kind: Deployment
metadata: { name: gateway }
spec:
  replicas: 2
  selector: { matchLabels: { app.kubernetes.io/component: gateway } }
  template:
    metadata: { labels: { app.kubernetes.io/component: gateway } }
    spec:
      containers:
        - name: reprise
          args: [serve, --only, gateway, --host, 0.0.0.0, --monitor-port, "9464"]
          env:
            - name: NATS_PASSWORD
              valueFrom: { secretKeyRef: { name: reprise, key: NATS_GATEWAY_PASSWORD } }
            - name: REPRISE_NATS_URL
              value: nats://gateway:$(NATS_PASSWORD)@nats-0.nats:4222,nats-1.nats:4222,nats-2.nats:4222
            - { name: REPRISE_NATS_MONITOR_URL, value: "http://nats:8222" }
            - name: REPRISE_ADMIN_KEY
              valueFrom: { secretKeyRef: { name: reprise, key: REPRISE_ADMIN_KEY } }
            - name: REPRISE_GATEWAY_KEYS
              valueFrom: { secretKeyRef: { name: reprise, key: REPRISE_GATEWAY_KEYS } }
            - name: REPRISE_ENCRYPTION_KEYS
              valueFrom: { secretKeyRef: { name: reprise, key: REPRISE_ENCRYPTION_KEYS } }
          ports:
            - { name: http, containerPort: 7377 }
          lifecycle:
            # Requests keep coming until every proxy has heard that the pod is going.
            preStop: { sleep: { seconds: 5 } }
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { cpu: "2", memory: 1Gi }
---
apiVersion: v1
kind: Service
metadata: { name: gateway }
spec:
  selector: { app.kubernetes.io/component: gateway }
  ports:
    - { name: http, port: 7377, targetPort: http }
