apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: keda }
spec:
  podSelector: { matchLabels: { app.kubernetes.io/component: executor } }
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: keda } }
      ports: [{ port: 9464 }]
