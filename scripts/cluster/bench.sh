# shellcheck shell=bash
# What every file in checks/ begins with. It gets an empty folder here and a user of its own on HDFS.
set -euo pipefail
shopt -s inherit_errexit
PROJECT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
export PROJECT HADOOP_USER_NAME=${0##*/}-$$
mkdir "$HADOOP_USER_NAME" && cd "$HADOOP_USER_NAME"
touch log
trap '(($? == 0)) || { echo "FAILED. The last log was:" && tail -n 60 log && jobs -p | xargs -r kill; } >&2' EXIT
trap 'echo "${BASH_SOURCE[0]}:$LINENO: $BASH_COMMAND" >&2' ERR
set -E
HADOOP_USER_NAME=root mr fs -mkdir -p /user /tmp/hadoop-yarn/staging
HADOOP_USER_NAME=root mr fs -chmod 777 /user /tmp/hadoop-yarn/staging
mr fs -mkdir "/user/$HADOOP_USER_NAME"

readonly YARN=-Dmapreduce.framework.name=yarn
# Long enough for a container to start on a busy machine.
readonly PATIENCE_SECONDS=600

check() {
  echo "[$(date +%T)] ${0##*/}: $*"
}

fail() {
  echo "$*" >&2
  exit 1
}

# says TEXT: the last log holds it.
says() {
  grep -qF -- "$1" log || fail "the log lacks: $1"
}

# refused TEXT COMMAND...: it fails, and says so.
refused() {
  if "${@:2}" 2>log; then fail "it succeeded: ${*:2}"; fi
  says "$1"
}

# counter NAME: its total in the last log.
counter() {
  awk -F = -v name=$'\t\t'"$1" '$1 == name { total = $2 } END { print total + 0 }' log
}

# at_least NUMBER COUNTER
at_least() {
  (($(counter "$2") >= $1)) || fail "$2 is less than $1"
}

# eventually COMMAND...
eventually() {
  local limit=$((SECONDS + PATIENCE_SECONDS))
  until "$@"; do
    ((SECONDS < limit)) || fail "this never came true: $*"
    sleep 0.5
  done
}

# has_written FILE: the job in the background has written it. That job must not have ended.
has_written() {
  [[ -n $(jobs -r) ]] || fail "the job ended before it wrote $1"
  [[ -s $1 ]]
}

# no_leftovers: no run has left a hidden folder in the user's home.
no_leftovers() {
  local names
  names=$(mr fs -ls -C)
  [[ $names != *.mr-* ]] || fail "left behind: $names"
}

# absent OUTPUT
absent() {
  ! mr fs -test -e "$1" || fail "$1 exists"
  no_leftovers
}

# same_parts ONE OTHER: two outputs have the same names and bytes, and are not empty.
same_parts() {
  rm -rf one other
  mr fs -get "$1" one
  mr fs -get "$2" other
  [[ -f one/_SUCCESS && -n $(find one -type f -size +0) ]] || fail "$1 is empty"
  diff -rq one other
  no_leftovers
}

# launch OUTPUT ARGUMENT...: runs mr with that output, and keeps its log.
launch() {
  local output=("$1")
  case $2 in
    streaming) output=(-output "$1") ;;
    sql) output=(-o "$1") ;;
  esac
  "${PROGRAM:-mr}" "${@:2}" "${output[@]}" 2>log
}

# same_on_yarn OUTPUT ARGUMENT...: the job gives the same parts and counts here and on YARN, in several containers.
same_on_yarn() {
  local here
  launch "$1-here" "${@:2}"
  here=$(grep -E '(Map input|Map output|Reduce output) records=' log)
  launch "$@" "$YARN"
  says 'Submitted application application_'
  at_least 2 'Launched map tasks'
  diff <(echo "$here") <(grep -E '(Map input|Map output|Reduce output) records=' log)
  same_parts "$1-here" "$1"
}

# lone_site KEY=VALUE...: makes the folder `lone`, with the settings of a small file system on this host.
lone_site() {
  local pair
  mkdir lone
  cp -r "$HADOOP_CONF_DIR"/{log4j.properties,webapps} lone
  {
    echo '<configuration>'
    for pair in fs.defaultFS=hdfs://client:8120 hadoop.tmp.dir="$PWD/lone" dfs.replication=1 \
      dfs.namenode.fs-limits.min-block-size=65536 dfs.{namenode.http-,datanode.,datanode.http.,datanode.ipc.}address=client:0 "$@"; do
      echo "<property><name>${pair%%=*}</name><value>${pair#*=}</value></property>"
    done
    echo '</configuration>'
  } >lone/core-site.xml
  cp lone/{core,hdfs}-site.xml
}

# start_lone_hdfs: $HADOOP_CONF_DIR must name that folder.
start_lone_hdfs() {
  hadoop org.apache.hadoop.hdfs.server.namenode.NameNode -format >log 2>&1
  hadoop org.apache.hadoop.hdfs.server.namenode.NameNode &>lone/namenode.log &
  lone_daemons=($!)
  hadoop org.apache.hadoop.hdfs.server.datanode.DataNode &>lone/datanode.log &
  lone_daemons+=($!)
  eventually has_lone_report
}

has_lone_report() {
  local pid
  for pid in "${lone_daemons[@]}"; do kill -0 "$pid" || fail "$(tail -n 20 lone/*.log)"; done
  grep -q 'processReport.*processing time' lone/namenode.log
}

stop_lone_hdfs() {
  kill -KILL "${lone_daemons[@]}"
  wait "${lone_daemons[@]}" 2>/dev/null || true
}
