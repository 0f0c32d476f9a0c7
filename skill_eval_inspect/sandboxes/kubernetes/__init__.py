"""Runs on a Kubernetes cluster, through inspect-k8s-sandbox."""
