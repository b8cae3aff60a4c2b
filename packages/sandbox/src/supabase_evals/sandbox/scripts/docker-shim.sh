#!/bin/sh
case "${1:-}" in
--version | -v)
  echo "Docker version 28.1.1, build 4eba377"
  exit 0
  ;;
esac
echo "Cannot connect to the Docker daemon at ${DOCKER_HOST:-unix:///var/run/docker.sock}. Is the docker daemon running?" >&2
exit 1
