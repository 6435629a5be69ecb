# shellcheck shell=sh disable=SC2154
# Starts a client JVM as bin/hadoop does. script.rs puts a run's variables, its arguments and the
# function set_job_environment in front of this text.

exec </dev/null >"$rjob_logs/driver.stdout" 2>"$rjob_logs/driver.stderr"

fail() {
  printf 'rjob: %s\n' "$1" >&2
  exit 1
}

# The first folder of $rjob_site_path that has a file of this name.
site_file() (
  set -f
  IFS=:
  for folder in $rjob_site_path; do
    if [ -f "$folder/$1" ]; then
      printf '%s\n' "$folder/$1"
      break
    fi
  done
)

xml_include() {
  href=$(printf '%s\n' "$1" | sed 's/&/\&amp;/g; s/</\&lt;/g; s/"/\&quot;/g')
  printf '<xi:include href="%s"/>\n' "$href"
}

# Every Configuration in the JVM loads these, so the job's settings reach a driver that is no Tool.
# Each of the four has them, since each follows a file of defaults that would undo the one before.
write_configuration() (
  set -e
  mkdir -p "$rjob_home/conf" "$rjob_home/tmp"
  cd "$rjob_home/conf"
  printf '%s' "$rjob_settings" >rjob-settings.xml
  for name in core hdfs yarn mapred; do
    original=$(site_file "$name-site.xml")
    {
      echo '<configuration xmlns:xi="http://www.w3.org/2001/XInclude">'
      if [ -n "$original" ]; then xml_include "$original"; fi
      xml_include rjob-settings.xml
      echo '</configuration>'
    } >"$name-site.xml"
  done
  if [ -z "$(site_file log4j.properties)" ]; then printf '%s' "$rjob_log_settings" >log4j.properties; fi
  # shellcheck disable=SC2059 # The escapes in the format are the file's bytes.
  if [ -n "$rjob_runner_class" ]; then printf "$rjob_runner_class" >"$rjob_runner_name.class"; fi
)

# Prints the id and final status of each job that the driver started on the cluster, oldest first.
# It gets the site's system properties, such as where krb5.conf is, but no heap sizes or agents.
cluster_jobs() (
  set -f --
  for option in ${HADOOP_OPTS:-} ${HADOOP_CLIENT_OPTS:-}; do
    case $option in -D*) set -- "$@" "$option" ;; esac
  done
  "$rjob_java" "$@" -Xmx128m -XX:TieredStopAtLevel=1 -Dhadoop.root.logger=WARN,console \
    -cp "$rjob_home/conf:$rjob_hadoop_classpath" org.apache.hadoop.yarn.client.cli.ApplicationCLI \
    application -list -appStates ALL -appTags "$rjob_child_tag" >"$rjob_home/jobs" 2>"$rjob_home/jobs.stderr" || {
    cat "$rjob_home/jobs.stderr" >&2
    return 1
  }
  # A job's name may hold tabs and line breaks, so the status is counted from the end.
  awk -F '\t' '
    /^ *application_[0-9_]+\t/ { id = $1 }
    id && NF > 2 && $(NF - 1) ~ /%$/ { line = id "_" $(NF - 2); gsub(/ /, "", line); print line }
  ' "$rjob_home/jobs" | sort -t _ -k 2,2n -k 3,3n | sed 's/_\([A-Z]*\)$/ \1/'
)

# The same for the last job in Hadoop's local runner, which logs a failed job's id alone on a line.
# A job there ends with the JVM, so one that the driver did not wait for is cut short.
local_jobs() {
  touch "$rjob_home/jobs"
  awk '
    /^Submitting tokens for job: / { id = $NF; failed = 0; done = 0 }
    /^Waiting for reduce tasks/ { done = 0 }
    /^(map|reduce) task executor complete/ { done = 1 }
    $0 == id { failed = 1 }
    END { if (id) print id, (failed ? "FAILED" : done ? "SUCCEEDED" : "was cut short") }
  ' "$rjob_home/jobs"
}

# Many drivers exit with 0 whatever became of their job, and some do not wait for it at all.
check_last_job() {
  pause=1
  while :; do
    jobs=$("$1") || fail "cannot tell how the driver's jobs ended"
    case $jobs in *UNDEFINED*) sleep $pause ;; *) break ;; esac
    if [ $pause -lt 30 ]; then pause=$((pause * 2)); fi
  done
  last=$(printf '%s\n' "$jobs" | tail -n 1)
  case $last in
    '' | *SUCCEEDED) ;;
    *) fail "the driver exited with 0, but its last job did not succeed: $last" ;;
  esac
}

# Under any other locale Java mangles arguments and file names that are not ASCII.
case ${LC_ALL:-${LC_CTYPE:-${LANG:-}}} in
  *.[Uu][Tt][Ff]-8* | *.[Uu][Tt][Ff]8*) ;;
  *)
    LC_ALL=$(locale -a 2>/dev/null | grep -Ei '^(C|en_US)\.utf-?8$' | head -n 1)
    export LC_ALL="${LC_ALL:-C.UTF-8}"
    ;;
esac

write_configuration
# shellcheck disable=SC2181 # As a condition, the function would ignore its own `set -e`.
[ $? = 0 ] || fail "cannot write the configuration in $rjob_home"

(
  set_job_environment
  rjob_heap=${HADOOP_HEAPSIZE_MAX:-${HADOOP_HEAPSIZE:-$rjob_default_heap}}
  case $rjob_heap in *[0-9]) rjob_heap=${rjob_heap}m ;; esac
  rjob_own_classpath=$rjob_own_classpath${HADOOP_CLASSPATH:+:$HADOOP_CLASSPATH}
  if [ -n "${HADOOP_USER_CLASSPATH_FIRST:-}" ]; then
    export CLASSPATH="$rjob_home/conf:$rjob_own_classpath:$rjob_hadoop_classpath"
  else
    export CLASSPATH="$rjob_home/conf:$rjob_hadoop_classpath:$rjob_own_classpath"
  fi
  rjob_native=${HADOOP_COMMON_HOME:-}/lib/native
  if [ -d "$rjob_native" ]; then export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$rjob_native"; fi
  set -f
  # shellcheck disable=SC2086 # bin/hadoop splits these into words too.
  exec "$rjob_java" "-Xmx$rjob_heap" -Djava.net.preferIPv4Stack=true "-Djava.io.tmpdir=$rjob_home/tmp" \
    "-Dhadoop.home.dir=${HADOOP_HOME:-${HADOOP_COMMON_HOME:-$rjob_home}}" \
    "-Dhadoop.log.dir=$rjob_logs" -Dhadoop.log.file=hadoop.log "-Drjob.home=$rjob_home" \
    "-Dhadoop.root.logger=${HADOOP_ROOT_LOGGER:-INFO,console}" \
    "-Dhadoop.security.logger=${HADOOP_SECURITY_LOGGER:-INFO,NullAppender}" \
    ${HADOOP_OPTS:-} ${HADOOP_CLIENT_OPTS:-} "$@"
) || {
  status=$?
  if [ -n "$rjob_runner_class" ]; then fail "the job failed"; fi
  fail "the driver exited with $status"
}

if [ -n "$rjob_list_jobs" ]; then check_last_job "$rjob_list_jobs"; fi
