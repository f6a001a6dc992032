# One pod is enough: it holds only what learners rebuild from the log, and no run waits for it.
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: postgres }
spec:
  replicas: 1
  serviceName: postgres
  selector: { matchLabels: { app.kubernetes.io/component: postgres } }
  template:
    metadata: { labels: { app.kubernetes.io/name: postgres, app.kubernetes.io/component: postgres } }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: postgres
          image: pgvector/pgvector:pg18
          command: [sh, /etc/postgres/start-postgres.sh]
          env:
            - { name: PGDATA, value: /var/lib/postgresql/reprise }
            - { name: PGHOST, value: /tmp }
            - name: DATABASE_PASSWORD
              valueFrom: { secretKeyRef: { name: reprise, key: DATABASE_PASSWORD } }
          ports:
            - { name: postgres, containerPort: 5432 }
          startupProbe:
            exec: { command: [pg_isready] }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          livenessProbe:
            exec: { command: [pg_isready] }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            exec: { command: [pg_isready] }
            timeoutSeconds: 5
          lifecycle:
            # On SIGTERM it would wait for the learners' connections to end.
            preStop: { exec: { command: [pg_ctl, stop, --mode=fast, --no-wait] } }
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { cpu: "2", memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/postgres, readOnly: true }
            - { name: data, mountPath: /var/lib/postgresql }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: postgres } }
        - { name: tmp, emptyDir: { sizeLimit: 16Mi } }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 10Gi } }
---
apiVersion: v1
kind: Service
metadata: { name: postgres }
spec:
  clusterIP: None
  selector: { app.kubernetes.io/component: postgres }
  ports:
    - { name: postgres, port: 5432, targetPort: postgres }
