<workflow-app xmlns="uri:oozie:workflow:0.5" name="shop-wf">
  <global>
    <name-node>${nameNode}</name-node>
    <configuration>
      <property><name>mapred.job.queue.name</name><value>default</value></property>
      <property><name>mapreduce.job.ubertask.enable</name><value>true</value></property>
    </configuration>
  </global>
  <start to="upper"/>
  <action name="upper">
    <map-reduce>
      <prepare><delete path="${results}/upper"/></prepare>
      <streaming><mapper>tr a-z A-Z</mapper></streaming>
      <configuration>
        <property><name>mapred.input.dir</name><value>${source}</value></property>
        <property><name>mapred.output.dir</name><value>${results}/upper</value></property>
        <property><name>mapred.reduce.tasks</name><value>0</value></property>
      </configuration>
    </map-reduce>
    <ok to="split"/>
    <error to="fail"/>
  </action>
  <fork name="split">
    <path start="words"/>
    <path start="lengths"/>
  </fork>
  <action name="words">
    <map-reduce>
      <prepare><delete path="${results}/words"/></prepare>
      <configuration>
        <property><name>mapred.input.dir</name><value>${results}/upper</value></property>
        <property><name>mapred.output.dir</name><value>${results}/words</value></property>
        <property><name>mapred.mapper.new-api</name><value>true</value></property>
        <property><name>mapred.reducer.new-api</name><value>true</value></property>
        <property>
          <name>mapreduce.map.class</name>
          <value>org.apache.hadoop.examples.WordCount$TokenizerMapper</value>
        </property>
        <property>
          <name>mapreduce.reduce.class</name>
          <value>org.apache.hadoop.examples.WordCount$IntSumReducer</value>
        </property>
      </configuration>
    </map-reduce>
    <ok to="both"/>
    <error to="fail"/>
  </action>
  <action name="lengths">
    <java>
      <prepare><delete path="${results}/lengths"/></prepare>
      <main-class>org.apache.hadoop.examples.WordMean</main-class>
      <java-opts>-Xmx256m</java-opts>
      <arg>${results}/upper</arg>
      <arg>${results}/lengths</arg>
    </java>
    <ok to="both"/>
    <error to="fail"/>
  </action>
  <join name="both" to="merge"/>
  <action name="merge">
    <map-reduce>
      <prepare><delete path="${results}/merged"/></prepare>
      <streaming><mapper>cut -f1</mapper><reducer>wc -l</reducer></streaming>
      <configuration>
        <property><name>mapred.input.dir</name><value>${results}/words</value></property>
        <property><name>mapred.output.dir</name><value>${results}/merged</value></property>
      </configuration>
    </map-reduce>
    <ok to="end"/>
    <error to="fail"/>
  </action>
  <kill name="fail"><message>${wf:errorMessage(wf:lastErrorNode())}</message></kill>
  <end name="end"/>
</workflow-app>
