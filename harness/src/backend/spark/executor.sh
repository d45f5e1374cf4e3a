#!/bin/sh
# Stands in for `java` when a worker of the private cluster starts an executor, and gives that
# executor a host of its own. Line N of ../hosts is host N's address, then the command that moves a
# process there. A worker keeps the first host that it claims, so a replacement lands on the same.
folder=${0%/bin/java}
previous=
for argument; do
    [ "$previous" = --worker-url ] && worker=$argument
    previous=$argument
done

host=1
until ln -s "${worker:?}" "$folder/claim$host" 2>/dev/null ||
    [ "$(readlink "$folder/claim$host")" = "$worker" ]; do
    [ -L "$folder/claim$host" ] || exit 1
    host=$((host + 1))
done
read -r address switch <<LINE
$(sed -n "${host}p" "$folder/hosts")
LINE

export SPARK_LOCAL_IP="$address" SPARK_LOCAL_HOSTNAME="$address"
# shellcheck disable=SC2086 # $switch is several words, or none.
exec $switch "$CASTALLY_JAVA" -XX:-UsePerfData "-Djava.io.tmpdir=$folder" "$@" \
    --hostname "$address" >>"$CASTALLY_LOG" 2>&1
