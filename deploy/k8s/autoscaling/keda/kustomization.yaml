apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [scaled-object.yaml, backlog-service.yaml, network-policy.yaml]
