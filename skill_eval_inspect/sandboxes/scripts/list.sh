# Shell functions for isolated.py. Each record ends with "//", which no path contains.

# list DEPTH NAME...: prints a record for each file, empty folder and .git folder under the current one. A folder that
# has one of the NAMEs, or is DEPTH levels down, gets a record and is not entered. Unreadable files are made readable.
list() {
  _deepest=. _names=
  while [ ${#_deepest} -le $(($1 * 2)) ]; do _deepest="$_deepest/*"; done
  shift
  for _name; do _names="$_names -o -name $_name"; done
  find . -mindepth 1 -type d \( -path "$_deepest" $_names \) -prune -exec stat -c '%f|0||%n//' {} + \
    -o -type d ! -perm -500 -exec chmod u+rx {} \; \
    -o -type d -name .git -exec stat -c '%f|0||%n//' {} + \
    -o -type d -empty -exec stat -c '%f|0|empty|%n//' {} + \
    -o -type f ! -perm -400 -exec chmod u+r {} \; -exec false \; \
    -o ! -type d -exec stat -c '%f|%s|%i %y %z|%n//' {} + 2>/dev/null
}

# list_newer FILE "FOLDER..." NAME...: prints a record for each file in the FOLDERs that was written after FILE.
# It skips hidden files and folders, those that have one of the NAMEs, and the temporary folders of programs, which
# are usually named for the user or as a cache.
list_newer() {
  _file=$1 _folders=$2 _names=
  shift 2
  for _name; do _names="$_names -o -name $_name"; done
  find $_folders -maxdepth 8 \( -name '.*' $_names \) -prune \
    -o -type d \( -name '*-1000' -o -name '*-of-agent' -o -name '*cache*' \) -prune \
    -o -type f -newer "$_file" -exec stat -c '%f|%s||%n//' {} + 2>/dev/null
}

# stop_others PID...: kills every process but those and our own ancestors.
stop_others() {
  _keep=" $* 1 " _pid=$$
  while [ "$_pid" -gt 1 ]; do
    _keep="$_keep$_pid "
    read -r _stat <"/proc/$_pid/stat"
    set -- ${_stat##*) }
    _pid=$2
  done
  for _ in 1 2 3 4 5 6 7 8 9; do
    _killed=
    for _process in /proc/[0-9]*; do
      case $_keep in *" ${_process#/proc/} "*) continue ;; esac
      read -r _stat <"$_process/stat" || continue
      case ${_stat##*) } in Z*) continue ;; esac
      kill -9 "${_process#/proc/}" && _killed=1
    done 2>/dev/null
    [ "$_killed" ] || break
  done
}
