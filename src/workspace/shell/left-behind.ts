import type { Environment } from '../environment.ts';

const NOTE =
  '[A process that this command left running was ended. To keep one, run it without & in a call with background: true]';

/**
 * Runs the command, then looks for processes that still carry its mark. Only a look from inside the
 * sandbox can see them, since they end with it. Process 1 there is bubblewrap's own. The trap makes the
 * watcher outlast a stopped command, so that it reaps it. On macOS it finds none, and says nothing.
 *
 * A process shows no variables while it starts a program, so one of the same group with none counts too.
 * The watcher's own children serve the command, and do not.
 */
const WATCHED = `
export -n PARTITUR_COMMAND
trap exit TERM
exec 3>&2 2>/dev/null
bash -c "$PARTITUR_COMMAND" 2>&3 3>&-
code=$?
export -n PARTITUR_MARK
read -r _ _ _ _ group _ </proc/$$/stat
mark=PARTITUR_MARK=$PARTITUR_MARK
for file in $(set -- /proc/[0-9]*/{environ,stat}; exec grep -lsE "$mark|\\) [^Z] [0-9]+ $group " "$@"); do
  case $file in /proc/1/* | /proc/$$/*) continue ;; esac
  read -r _ _ _ parent _ <"\${file%/*}/stat" && [ "$parent" != $$ ] || continue
  mapfile -d '' variables <"\${file%/*}/environ" || continue
  case \${variables[*]} in '' | *"$mark"*) printf '\\n%s\\n' '${NOTE}'; break ;; esac
done
exit $code`;

/** The command goes by a variable, or `pgrep -f` would find its own words in the watcher. */
export function tellingOfLeftovers(command: string): { argv: string[]; env: Environment } {
  return { argv: ['bash', '-c', WATCHED], env: { PARTITUR_COMMAND: command } };
}
