# Build the image, name it here, and make the secret first: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: recuse
    includeSelectors: true
images:
  - name: recuse
    newTag: 0.4.0
resources:
  - replicas.yaml
  - training.yaml
  - workers.yaml
patches:
  - path: pod.yaml
    target:
      kind: Deployment
