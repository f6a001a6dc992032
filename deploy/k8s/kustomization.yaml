# kubectl apply --kustomize deploy/k8s. See docs/guide/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: reprise

resources:
  - base

components:
  # On a cluster without KEDA, use autoscaling/cpu.
  - autoscaling/keda

images:
  # Add newName: the image in your registry.
  - { name: reprise, newTag: 0.1.0 }

configMapGenerator:
  - { name: reprise, files: [reprise.yaml] }

# KEDA asks from its own namespace, so its address must name ours.
replacements:
  - source: { kind: Namespace, fieldPath: metadata.name }
    targets:
      - select: { kind: ScaledObject }
        fieldPaths: ["spec.triggers.[type=metrics-api].metadata.url"]
        options: { delimiter: ".", index: 1 }
