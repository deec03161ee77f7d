# Built from deploy/Dockerfile, and pushed where the cluster can pull it.
image: ""

# Holds SMITH_DATABASE_URL and the keys. `smith sync-secret` makes it from your .env.
secret: ticketsmith

# The text of smith.yml: --set-file settings=smith.yml. A change reaches the pods with no restart.
settings: "{}"

server:
  replicas: 1
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}

worker:
  replicas: 2
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {memory: 4Gi}

jobs:
  # Lets workers start Jobs, as `runner: kubernetes` needs. Otherwise no pod has any right in the cluster.
  enabled: false
  # Whoever may start a Job can read any Secret in its namespace, so give Jobs an existing one of their own.
  namespace: ""
