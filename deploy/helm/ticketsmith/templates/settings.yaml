apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name | quote }}
data:
  smith.yml: {{ ternary .Values.settings (toYaml .Values.settings) (kindIs "string" .Values.settings) | toJson }}
