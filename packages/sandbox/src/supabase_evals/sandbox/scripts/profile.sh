# shellcheck shell=sh
# A login shell keeps the PATH that it was given, so long as the shims lead it.
staged='@PATH@'
case "$PATH:" in "${staged%%:*}":*/bin:*) ;; *) PATH=$staged ;; esac
export PATH
unset staged
