ARG BASE_IMAGE
FROM ${BASE_IMAGE}
USER root

COPY install.sh /opt/harness/
RUN sh /opt/harness/install.sh

# /root is opened because the workspace keeps its path on the host, which may lie there.
RUN set -e; \
    ln -s "$(ls -dv /usr/lib/postgresql/* | tail -n 1)" /opt/postgres; \
    mkdir -m 700 /opt/engine; \
    chmod 755 /root

COPY *.js /opt/engine/
COPY run.sh /opt/harness/

ARG AGENT_UID
ARG AGENT_GID
ARG DOCKER_CLIENT
RUN set -e; \
    sed -i -E "/^(agent:|[^:]*:[^:]*:$AGENT_UID:)/d" /etc/passwd; \
    sed -i -E "/^(agent:|[^:]*:[^:]*:$AGENT_GID:)/d" /etc/group; \
    echo "agent:x:$AGENT_UID:$AGENT_GID::/home/agent:/bin/bash" >> /etc/passwd; \
    echo "agent:x:$AGENT_GID:" >> /etc/group; \
    chmod 644 /opt/harness/run.sh; \
    install -d -o agent -g agent /home/agent; \
    if [ "$DOCKER_CLIENT" = removed ]; then \
        find / -xdev ! -type d \( -name docker -o -name dockerd -o -name podman \) -delete; \
    fi
