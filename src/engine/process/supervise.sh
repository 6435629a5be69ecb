# shellcheck shell=sh
# Runs the launch script $1, and writes down in the folder $2 how it ended. Leads a process group,
# whose id goes to the file $3. Standard input is the run's lock. None of this needs rjob to live on.

exec 9<&0 </dev/null
echo $$ >"$3"
if /bin/sh "$1"; then
  : >"$2/_SUCCESS"
else
  tail -n 1 "$2/_logs/driver.stderr" >"$2/_failure"
fi
# The secrets, and whatever the JVM left running.
rm -f "${1%/*}/credentials"
kill -s KILL 0
