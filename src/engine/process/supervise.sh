# shellcheck shell=sh
# Runs the launch script $1, and writes down in the folder $2 how it ended. Leads a process group,
# whose id goes to the file $3. Standard input is the run's lock. None of this needs rjob to live on.
# If it starts in a mirror of the project's folder, $4 is that folder.

exec 9<&0 </dev/null
echo $$ >"$3"

# Calls $1 on each entry here that is no link, if this is a mirror.
each_own_entry() {
  for entry in ./* ./.[!.]*; do
    if [ -n "$project" ] && [ -e "$entry" ] && [ ! -L "$entry" ]; then "$1" "$entry" || return; fi
  done
}
note_shipped() { shipped="$shipped$1/"; }
# The mirror is removed after the run, and what the driver made in it must not go with it.
keep_unless_shipped() { case $shipped in *"$1/"*) ;; *) mv -f "$1" "$project/" ;; esac }

project=${4:-} shipped=
each_own_entry note_shipped
/bin/sh "$1"
status=$?
each_own_entry keep_unless_shipped 2>>"$2/_logs/driver.stderr" || status=1
if [ $status = 0 ]; then
  : >"$2/_SUCCESS"
else
  tail -n 1 "$2/_logs/driver.stderr" >"$2/_failure"
fi
# The secrets, and whatever the JVM left running.
rm -f "${1%/*}/credentials"
kill -s KILL 0
