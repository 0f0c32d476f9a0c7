apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: skill-eval-{{ .Release.Name }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/instance: {{ .Release.Name | quote }}
  # A direction that is listed, and has no rule, is closed.
  policyTypes: [Ingress{{ if not .Values.network }}, Egress{{ end }}]
---
apiVersion: v1
kind: Pod
metadata:
  name: skill-eval-{{ .Release.Name }}
  labels:
    app.kubernetes.io/name: skill-eval
    app.kubernetes.io/instance: {{ .Release.Name | quote }}
    inspect/service: default
spec:
  hostname: sandbox
  restartPolicy: Never
  terminationGracePeriodSeconds: 0
  automountServiceAccountToken: false
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: {{ .Values.user }}
    runAsGroup: {{ .Values.user }}
    seccompProfile: {type: RuntimeDefault}
  # The agent's folders are volumes, so that it can write to them in any image. They start with the image's content.
  initContainers:
    - name: copy-folders
      image: {{ .Values.image | quote }}
      command:
        - sh
        - -ec
        - for folder; do [ ! -d "$folder" ] || cp -RP "$folder/." "/volumes$folder"; done
        - sh
        {{- range .Values.folders }}
        - {{ . }}
        {{- end }}
      securityContext: &confined
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      resources: &resources
        requests: {cpu: {{ minf .Values.cpus 0.25 | quote }}, memory: {{ .Values.memory | quote }}}
        limits: {cpu: {{ .Values.cpus | quote }}, memory: {{ .Values.memory | quote }}, ephemeral-storage: {{ .Values.disk | quote }}}
      volumeMounts:
        {{- range .Values.folders }}
        - {name: {{ base . }}, mountPath: /volumes{{ . }}}
        {{- end }}
  containers:
    - name: default
      image: {{ .Values.image | quote }}
      # A shell as process 1 collects ended processes, and the agent cannot kill it.
      command: [sh, -c, "while :; do sleep 3600 & wait; done"]
      securityContext: *confined
      resources: *resources
      volumeMounts:
        {{- range .Values.folders }}
        - {name: {{ base . }}, mountPath: {{ . }}}
        {{- end }}
  volumes:
    {{- range .Values.folders }}
    - {name: {{ base . }}, emptyDir: {}}
    {{- end }}
