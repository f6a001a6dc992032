# Nothing is allowed but names, and what a policy below allows.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: every-pod }
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: kube-system } }
      ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: every-service }
spec:
  podSelector: { matchLabels: { app.kubernetes.io/name: reprise } }
  policyTypes: [Ingress, Egress]
  ingress:
    # Metrics ask for no key.
    - from:
        - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } }
      ports: [{ port: 9464 }]
  egress:
    - to:
        - podSelector: { matchLabels: { app.kubernetes.io/component: nats } }
      ports: [{ port: 4222 }]
    # Traces, over OTLP.
    - to:
        - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } }
      ports: [{ port: 4318 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: gateway }
spec:
  podSelector: { matchLabels: { app.kubernetes.io/component: gateway } }
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{ port: 7377 }]
  # A cluster says how full it is only on its monitoring port.
  egress:
    - to:
        - podSelector: { matchLabels: { app.kubernetes.io/component: nats } }
      ports: [{ port: 8222 }]
---
# For MCP servers and webhooks, models, and the OIDC issuer. One inside your network needs a policy of its own.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: public-https }
spec:
  podSelector:
    matchExpressions:
      - { key: app.kubernetes.io/component, operator: In, values: [executor, agent, gateway] }
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: { cidr: "2000::/3" }
      ports: [{ port: 443 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: learner }
spec:
  podSelector: { matchLabels: { app.kubernetes.io/component: learner } }
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector: { matchLabels: { app.kubernetes.io/component: postgres } }
      ports: [{ port: 5432 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: postgres }
spec:
  podSelector: { matchLabels: { app.kubernetes.io/component: postgres } }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: { matchLabels: { app.kubernetes.io/component: learner } }
      ports: [{ port: 5432 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: nats }
spec:
  podSelector: { matchLabels: { app.kubernetes.io/component: nats } }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: { matchLabels: { app.kubernetes.io/name: reprise } }
      ports: [{ port: 4222 }]
    - from:
        - podSelector: { matchLabels: { app.kubernetes.io/component: gateway } }
      ports: [{ port: 8222 }]
    - from:
        - podSelector: { matchLabels: { app.kubernetes.io/component: nats } }
      ports: [{ port: 6222 }]
  egress:
    - to:
        - podSelector: { matchLabels: { app.kubernetes.io/component: nats } }
      ports: [{ port: 6222 }]
