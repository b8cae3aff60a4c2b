# Runs the script on stdin as bash would run its file, with a mark on stdout and stderr before each
# top-level command. $1 tags the marks. It starts no program.
#
# Bash's own parser finds where a command ends: at the first line where the text so far is a valid
# function body. A mark shares its command's line, so line numbers in error messages stay right.
# shellcheck disable=SC2016
tag=$1
file=/tmp/solution.sh
mapfile -t lines
shopt -s extglob

is_blank() {
  local bare=${1#"${1%%[![:space:]]*}"}
  [[ -z $bare || $bare == '#'* ]]
}

is_complete() {
  local definition="_() { $1}"
  # An unfinished substitution, array or [[ ends bash 5.2, or leaves its parser confused.
  if [[ $1 == *[\$\<\>=]\(* || $1 == *'[['* ]]; then
    (eval "$definition")
  else
    eval "$definition"
  fi 2>/dev/null
}

mark() {
  # `&&` hands on the status without tripping `set -e`, and the last arguments hand on $_.
  printf '{ __mark %d %d "$_" && : "$_"; } 2>/dev/null;' "$1" "$2"
}

{
  # The copies of stdout and stderr outlast a redirection by the script.
  printf 'exec 201>&1 202>&2; __mark() { local s=$? m; m="<%s $1 $2 $s $EPOCHREALTIME>"; ' "$tag"
  printf 'builtin printf %%s "$m" >&201; builtin printf %%s "$m" >&202; return $s; }; '
  text=
  for ((n = 0; n < ${#lines[@]}; n++)); do
    line=${lines[n]}
    if [[ -z $text ]]; then
      is_blank "$line" && echo && continue
      first=$n
    fi
    text+=$line$'\n'
    is_blank "$line" && continue
    # A mark would overwrite the PIPESTATUS that the next command reads.
    next=$((n + 1))
    while ((next < ${#lines[@]})) && is_blank "${lines[next]}"; do ((next++)); done
    [[ ${lines[next]} == *PIPESTATUS* ]] && continue
    # Parsing at every line of a long here-document would take quadratic time.
    ((n - first > 200)) && [[ $line == *[[:graph:]]' '* ]] && continue
    is_complete "$text" || continue
    mark "$first" $((n + 1))
    printf %s "$text"
    text=
  done
  # What is left may not parse, and its mark must run all the same.
  [[ -z $text ]] || { mark "$first" "$n" && printf '\n%s' "$text"; }
} >"$file" || exit

exec bash "$file" </dev/null
