# shellcheck shell=sh
# A login shell keeps the shims, and also the folders that an agent has put around them.
staged='@PATH@'
case ":$PATH:" in *":$staged:"*) ;; *) PATH=$staged ;; esac
export PATH
unset staged
