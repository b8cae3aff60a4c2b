# Stands in for every image of the CLI's legacy backend. The database is stock Postgres.
# The other services answer their health checks and do nothing else.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
ARG FIRST_BOOT_SQL
COPY docker-entrypoint.sh service.sh /usr/local/bin/
RUN set -e; \
    chmod 755 /usr/local/bin/*; \
    printf %s "$FIRST_BOOT_SQL" > /etc/first-boot.sql; \
    install -d -o postgres /var/run/postgresql; \
    rm -rf /etc/postgresql/* /var/lib/postgresql/*; \
    mkdir -p /etc/postgresql-custom /etc/vector /home/kong /app/bin; \
    for name in /docker-entrypoint.sh /logflare /mailpit /app/bin/realtime /app/bin/migrate \
        /app/bin/server /app/bin/supavisor /bin/gotrue /bin/imgproxy /bin/edge-runtime \
        /bin/vector /bin/wget /bin/curl /bin/node; do ln -sf /usr/local/bin/service.sh $name; done
CMD ["service.sh"]
