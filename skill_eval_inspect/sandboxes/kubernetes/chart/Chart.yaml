apiVersion: v2
name: skill-eval
description: One confined pod for one run. It uses only standard Kubernetes resources.
version: 1.0.0
