# Prints a record for each file and empty folder under the current one, and for each folder named in the arguments,
# which it does not enter. No path holds "//", so that ends a record whatever the names are.
list() {
  _names=
  for _name; do _names="$_names -o -name $_name"; done
  find . -mindepth 1 -type d \( -name .git $_names \) -prune -exec stat -c '%f|0||%n//' {} + \
    -o -type d ! -perm -500 -exec chmod u+rx {} \; \
    -o -type d -empty -exec stat -c '%f|0|empty|%n//' {} + \
    -o -type f ! -perm -400 -exec chmod u+r {} \; -exec false \; \
    -o ! -type d -exec stat -c '%f|%s|%i %y %z|%n//' {} + 2>/dev/null
  echo end
}

# Kills every process but our own ancestors and those whose ids are given.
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
