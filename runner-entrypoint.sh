# Runs skill-eval as the owner of the mounted repository, so that the results are theirs, with the socket's group.
exec setpriv --reuid "$(stat -c %u .)" --regid "$(stat -c %g .)" --groups "$(stat -c %g /var/run/docker.sock)" \
  skill-eval "$@"
