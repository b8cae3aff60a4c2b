# An MCP server over stdio with one tool, "ping", which answers with $ANSWER.
while IFS= read -r request; do
  [[ $request =~ \"id\":([0-9]+|\"[^\"]*\") ]] || continue
  id=${BASH_REMATCH[1]}
  case $request in
    *'"initialize"'*)
      result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"demo","version":"1"}}' ;;
    *'"tools/list"'*)
      result='{"tools":[{"name":"ping","description":"Ping.","inputSchema":{"type":"object","properties":{}}}]}' ;;
    *'"tools/call"'*)
      result='{"content":[{"type":"text","text":"'$ANSWER'"}]}' ;;
    *)
      echo '{"jsonrpc":"2.0","id":'"$id"',"error":{"code":-32601,"message":"no such method"}}'
      continue ;;
  esac
  echo '{"jsonrpc":"2.0","id":'"$id"',"result":'"$result"'}'
done
