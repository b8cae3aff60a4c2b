#!/bin/sh
# Migrations and health probes succeed at once. Anything else is a server.
case "$0 $1" in
*migrate* | *" eval" | *" readyz" | *" health" | */wget*) exit 0 ;;
esac
exec node --eval '
process.on("SIGTERM", () => process.exit());
for (const port of [3000, 4000, 8000, 8080]) {
  http.createServer((request, response) => response.end("[]")).listen(port);
}'
