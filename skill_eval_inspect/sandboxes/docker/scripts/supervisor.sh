# Process 1 of the container. It serves requests, one line of shell each, from the attached standard input.
# Replies go to standard output; "@done" and "@closed" notices go to standard error.
# When the host goes away the input ends, this shell exits, and Docker removes the container.
unset SUPERVISOR
_spool=/var/spool/skill-eval
_nl='
'

# Runs the function `job` in the background. Its output goes to files, so a server that it leaves
# running holds nothing open that we wait on.
start() {
  _input=/dev/null
  [ -e "$_spool/$1.in" ] && _input=$_spool/$1.in
  (
    _job=$1
    trap 'echo "@done $_job $?" >&2' EXIT
    (
      trap - EXIT INT QUIT
      read -r _pid _ </proc/self/stat
      echo "$_pid" >"$_spool/$1.pid"
      [ -e "$_spool/$1.stop" ] && exit
      # Out of memory, the kernel is to pick the agent's processes before ours.
      { echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null
      job
    ) <"$_input" >"$_spool/$1.out" 2>"$_spool/$1.err"
    exit
  ) >/dev/null &
}

receive() {
  head -c "$2" | { cat >"$_spool/$1.in" || cat >/dev/null; }
}

# The job may not have written its id yet, or not yet have a process group of its own.
stop() {
  true >"$_spool/$1.stop"
  read -r _pid <"$_spool/$1.pid" && { kill -9 "$_pid"; kill -9 "-$_pid"; }
}

collect() {
  [ -f "$_spool/$1.out" ] && [ -s "$_spool/$1.out" ] && head -c "$2" "$_spool/$1.out"
  printf %s "$3"
  [ -f "$_spool/$1.err" ] && [ -s "$_spool/$1.err" ] && head -c "$2" "$_spool/$1.err"
}

counters() {
  LC_ALL=C grep -as -m 1 '' /proc/stat /proc/loadavg /proc/[0-9]*/stat /proc/[0-9]*/task/*/stat \
    /proc/[0-9]*/task/*/schedstat
}

forget() {
  rm -f "$_spool/$1".*
}

serve() (
  trap - INT
  while IFS= read -r _request; do eval "$_request"; done
)

# The agent can kill the serving shell, but the kernel lets nothing in the container kill process 1.
trap '' INT
while IFS= read -r _request; do
  [ "$_request" = @open ] || continue
  command eval serve
  kill -9 -1 2>/dev/null
  echo "$_nl@closed" >&2
done
