apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - namespace.yaml
  - network-policies.yaml
  - disruption-budgets.yaml
  - stores/nats.yaml
  - stores/postgres.yaml
  - services/gateway.yaml
  - services/analyzer.yaml
  - services/optimizer.yaml
  - services/executor.yaml
  - services/learner.yaml
  - services/agent.yaml

configMapGenerator:
  - { name: nats, files: [stores/nats.conf, stores/nats-users.conf] }
  - { name: postgres, files: [stores/start-postgres.sh] }

patches:
  - path: services/every-service.patch.yaml
    target: { kind: Deployment }
