# Scales the Deployment `qwen`, which serves the model `qwen`, so that its replicas run at about 70% of their capacity.
# Change those names and Prometheus's address. One llmtop must watch every replica, as with `llmtop record k8s://NAMESPACE`.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: qwen
spec:
  scaleTargetRef:
    name: qwen
  minReplicaCount: 1 # with no replica there is no load to read
  maxReplicaCount: 8
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          stabilizationWindowSeconds: 900 # a model takes minutes to load again
  triggers:
    # Demand, in replicas. KEDA divides it by the threshold.
    - type: prometheus
      name: load
      metadata:
        serverAddress: http://prometheus.monitoring.svc:9090
        query: >-
          max(llmtop_model_load{model="qwen",simulated=""})
          * count(count by (instance) (llmtop_instance_info{model="qwen",state="up",role!="router",simulated=""}))
        threshold: "0.7"
        ignoreNullValues: "false" # a load that is not known must not count as 0, and scale down

    # Over 5 waiting for each replica also adds some, even while llmtop is learning their capacity.
    - type: prometheus
      name: queue
      metadata:
        serverAddress: http://prometheus.monitoring.svc:9090
        query: max(llmtop_model_waiting{model="qwen",simulated=""})
        threshold: "5"
        ignoreNullValues: "false"
