apiVersion: apps/v1
kind: StatefulSet
metadata: { name: nats }
spec:
  replicas: 3
  serviceName: nats
  # No server is ready until it has a quorum.
  podManagementPolicy: Parallel
  selector: { matchLabels: { app.kubernetes.io/component: nats } }
  template:
    metadata: { labels: { app.kubernetes.io/name: nats, app.kubernetes.io/component: nats } }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          labelSelector: { matchLabels: { app.kubernetes.io/component: nats } }
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: { app.kubernetes.io/component: nats } }
      containers:
        - name: nats
          image: nats:2.12.15-alpine
          command: [nats-server, --config, /etc/nats/nats.conf]
          env:
            - name: POD_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            - name: NATS_PASSWORD
              valueFrom: { secretKeyRef: { name: reprise, key: NATS_PASSWORD } }
            - name: NATS_GATEWAY_PASSWORD
              valueFrom: { secretKeyRef: { name: reprise, key: NATS_GATEWAY_PASSWORD } }
            - name: NATS_ANALYZER_PASSWORD
              valueFrom: { secretKeyRef: { name: reprise, key: NATS_ANALYZER_PASSWORD } }
            - name: NATS_OPTIMIZER_PASSWORD
              valueFrom: { secretKeyRef: { name: reprise, key: NATS_OPTIMIZER_PASSWORD } }
            - name: NATS_EXECUTOR_PASSWORD
              valueFrom: { secretKeyRef: { name: reprise, key: NATS_EXECUTOR_PASSWORD } }
            - name: NATS_LEARNER_PASSWORD
              valueFrom: { secretKeyRef: { name: reprise, key: NATS_LEARNER_PASSWORD } }
            - name: NATS_AGENT_PASSWORD
              valueFrom: { secretKeyRef: { name: reprise, key: NATS_AGENT_PASSWORD } }
            - name: NATS_ROUTE_PASSWORD
              valueFrom: { secretKeyRef: { name: reprise, key: NATS_ROUTE_PASSWORD } }
            # NATS expands no variable inside a string.
            - name: NATS_ROUTES
              value: >-
                ["nats://route:$(NATS_ROUTE_PASSWORD)@nats-0.nats:6222",
                "nats://route:$(NATS_ROUTE_PASSWORD)@nats-1.nats:6222",
                "nats://route:$(NATS_ROUTE_PASSWORD)@nats-2.nats:6222"]
            - { name: GOMEMLIMIT, value: 1700MiB }
          ports:
            - { name: client, containerPort: 4222 }
            - { name: cluster, containerPort: 6222 }
            - { name: monitor, containerPort: 8222 }
          # Passes once its copies of the streams have caught up, so an update never takes down two at once.
          startupProbe:
            httpGet: { path: /healthz, port: monitor }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 180
          livenessProbe:
            httpGet: { path: "/healthz?js-enabled-only=true", port: monitor }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: "/healthz?js-server-only=true", port: monitor }
            timeoutSeconds: 5
          lifecycle:
            # Hands over its streams' leadership and sends its clients away. SIGTERM does not cut that short.
            preStop: { exec: { command: [nats-server, --signal, ldm=/tmp/nats.pid] } }
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { cpu: "2", memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/nats, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: nats } }
        - { name: tmp, emptyDir: { sizeLimit: 16Mi } }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 20Gi } }
---
apiVersion: v1
kind: Service
metadata: { name: nats }
spec:
  clusterIP: None
  # The servers must find one another in order to become ready.
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/component: nats }
  ports:
    - { name: client, port: 4222, targetPort: client }
    - { name: cluster, port: 6222, targetPort: cluster }
