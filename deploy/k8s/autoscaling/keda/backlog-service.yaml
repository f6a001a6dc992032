# Any executor reports the backlog of them all.
apiVersion: v1
kind: Service
metadata: { name: executor }
spec:
  selector: { app.kubernetes.io/component: executor }
  ports:
    - { name: monitor, port: 9464, targetPort: monitor }
