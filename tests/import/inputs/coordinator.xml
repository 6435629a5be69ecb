<coordinator-app xmlns="uri:oozie:coordinator:0.4" name="shop-coord" frequency="${coord:days(1)}"
    start="2026-12-02T00:00Z" end="2026-12-04T00:00Z" timezone="UTC">
  <controls><concurrency>2</concurrency></controls>
  <datasets>
    <dataset name="raw" frequency="${coord:days(1)}" initial-instance="2026-01-01T00:00Z" timezone="UTC">
      <uri-template>${root}/raw/${YEAR}/${MONTH}/${DAY}</uri-template>
      <done-flag>READY</done-flag>
    </dataset>
    <dataset name="daily" frequency="${coord:days(1)}" initial-instance="2026-01-01T00:00Z" timezone="UTC">
      <uri-template>${root}/daily/dt=${YEAR}${MONTH}${DAY}</uri-template>
    </dataset>
  </datasets>
  <input-events>
    <data-in name="days" dataset="raw">
      <start-instance>${coord:current(-1)}</start-instance>
      <end-instance>${coord:current(0)}</end-instance>
    </data-in>
  </input-events>
  <output-events>
    <data-out name="day" dataset="daily"><instance>${coord:current(0)}</instance></data-out>
  </output-events>
  <action>
    <workflow>
      <app-path>${nameNode}/apps/shop</app-path>
      <configuration>
        <property><name>source</name><value>${coord:dataIn('days')}</value></property>
        <property><name>results</name><value>${coord:dataOut('day')}</value></property>
      </configuration>
    </workflow>
  </action>
</coordinator-app>
