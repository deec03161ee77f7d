{{- $commands := dict "server" (list "serve" "--concurrency" "0") "worker" (list "worker") }}
{{- range $part, $command := $commands }}
{{- $startsJobs := and $.Values.jobs.enabled (eq $part "worker") }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $.Release.Name }}-{{ $part }}
spec:
  replicas: {{ (get $.Values $part).replicas }}
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: ticketsmith
      app.kubernetes.io/instance: {{ $.Release.Name | quote }}
      app.kubernetes.io/component: {{ $part }}
  template:
    metadata:
      labels: *labels
    spec:
      {{- if $startsJobs }}
      serviceAccountName: {{ $.Release.Name }}-worker
      {{- end }}
      automountServiceAccountToken: {{ $startsJobs }}
      # Beside a release named smith, these would set SMITH_* variables.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: {{ $part }}
          image: {{ required "Set image to one built from deploy/Dockerfile." $.Values.image | quote }}
          args: {{ concat $command (list "--host" "0.0.0.0" "--port" "8000") | toJson }}
          envFrom:
            - secretRef: {name: {{ $.Values.secret | quote }}}
          env:
            # Named, so that a pod without it does not start, rather than work on a SQLite file of its own.
            - name: SMITH_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: {{ $.Values.secret | quote }}, key: SMITH_DATABASE_URL}
            - {name: SMITH_CONFIG, value: /config/smith.yml}
            - {name: SMITH_RUNNER_IMAGE, value: {{ $.Values.image | quote }}}
            - {name: SMITH_RUNNER_NAMESPACE, value: {{ $.Values.jobs.namespace | quote }}}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /ready, port: http}
            timeoutSeconds: 10
          resources: {{ (get $.Values $part).resources | toJson }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /config, readOnly: true}
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: settings, configMap: {name: {{ $.Release.Name | quote }}}}
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
{{- end }}
