<?xml version="1.0"?>
<configuration>
  <property name="fs.defaultFS" value="hdfs://cluster"/>
  <property name="hadoop.tmp.dir" value="${env.CLUSTER_DIR}/tmp"/>
  <property name="fs.trash.interval" value="60"/>
  <property name="ipc.client.connect.retry.interval" value="200"/>
  <property name="ipc.client.connect.max.retries" value="10"/>
</configuration>
