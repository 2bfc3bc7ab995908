<?xml version="1.0"?>
<configuration>
  <property name="mapreduce.application.classpath" value="${env.CLUSTER_JARS}/*"/>
  <property name="mapreduce.jvm.add-opens-as-default" value="true"/>
  <property name="yarn.app.mapreduce.am.resource.mb" value="512"/>
  <property name="yarn.app.mapreduce.am.command-opts" value="-Xmx256m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:CompressedClassSpaceSize=64m"/>
  <property name="yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms" value="200"/>
  <!-- The shell that starts a container expands these. -->
  <property name="quick.start" value="@$CLUSTER_DIR/java-options -cp $CLUSTER_JARS/*:$CLASSPATH"/>
  <property name="yarn.app.mapreduce.am.admin-command-opts" value="${quick.start}"/>
  <property name="mapreduce.admin.map.child.java.opts" value="${quick.start}"/>
  <property name="mapreduce.admin.reduce.child.java.opts" value="${quick.start}"/>
  <property name="mapreduce.map.memory.mb" value="1024"/>
  <property name="mapreduce.reduce.memory.mb" value="1024"/>
  <property name="mapreduce.job.reduce.slowstart.completedmaps" value="1"/>
  <property name="mapreduce.client.submit.file.replication" value="2"/>
  <property name="mapreduce.client.progressmonitor.pollinterval" value="200"/>
</configuration>
