<?xml version="1.0"?>
<configuration>
  <property name="yarn.resourcemanager.hostname" value="host3"/>
  <property name="yarn.resourcemanager.connect.retry-interval.ms" value="500"/>
  <property name="yarn.resourcemanager.nodemanagers.heartbeat-interval-ms" value="300"/>
  <property name="yarn.scheduler.capacity.root.queues" value="default"/>
  <property name="yarn.scheduler.capacity.root.default.capacity" value="100"/>
  <property name="yarn.scheduler.capacity.maximum-am-resource-percent" value="0.5"/>
  <!-- As in the capacity-scheduler.xml that Hadoop comes with. -->
  <property name="yarn.scheduler.capacity.node-locality-delay" value="40"/>
  <property name="yarn.scheduler.minimum-allocation-mb" value="256"/>
  <property name="yarn.application.classpath" value="${env.CLUSTER_JARS}/*"/>
  <!-- A lost node is given up in half a minute, not in ten. -->
  <property name="yarn.nm.liveness-monitor.expiry-interval-ms" value="30000"/>
  <property name="yarn.client.nodemanager-connect.max-wait-ms" value="2000"/>
  <property name="yarn.client.nodemanager-connect.retry-interval-ms" value="1000"/>
  <!-- Each daemon is started with -Dhost=NAME. -->
  <property name="yarn.nodemanager.address" value="0.0.0.0:8041"/>
  <property name="yarn.nodemanager.local-dirs" value="${env.CLUSTER_DIR}/${host}/containers"/>
  <property name="yarn.nodemanager.log-dirs" value="${env.CLUSTER_DIR}/logs/${host}"/>
  <property name="yarn.nodemanager.aux-services" value="mapreduce_shuffle"/>
  <!-- The application master fits beside one task, so three tasks run at a time. -->
  <property name="yarn.nodemanager.resource.memory-mb" value="1536"/>
  <property name="yarn.nodemanager.vmem-check-enabled" value="true"/>
  <property name="yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage" value="100"/>
  <!-- The first is YARN's default. The second keeps containers from looking for a role. -->
  <property name="yarn.nodemanager.admin-env" value="MALLOC_ARENA_MAX=4,AWS_EC2_METADATA_DISABLED=true"/>
  <!-- A task gets no PATH to the client, and nothing else of the shell that started the cluster. -->
  <property name="yarn.nodemanager.env-whitelist" value="JAVA_HOME,HADOOP_CONF_DIR,CLUSTER_DIR,CLUSTER_JARS"/>
</configuration>
