import { chosenBackend } from '../sandbox/backend.ts';

const BY_PROC = `grep -lsF "PARTITUR_MARK=$1" /proc/[0-9]*/environ`;

/**
 * macOS has no /proc, and its `ps` shows no environment for some of Apple's own programs. So this
 * also takes the descendants of a marked process, and all in a process group that it leads. The
 * group `own` has the watchdog, which ends that one last.
 */
const BY_PS = `ps axeww -o pid= -o ppid= -o pgid= -o command= | awk -v mark="$1" -v own=$$ '
  { parent[$1] = $2; group[$1] = $3 }
  index($0, " PARTITUR_" "MARK=" mark) { found[$1] = 1 }
  END {
    for (pid in parent) {
      steps = 0
      for (up = pid; !(up in found) && (up in parent) && steps++ < 1000; ) up = parent[up]
      if (group[pid] == own ? pid in found : (up in found) || (group[pid] in found)) print pid
    }
  }'`;

/**
 * Bash 3.2 code that kills every process whose mark begins with $1. This finds daemons that left
 * their group.
 */
export function sweepScript(): string {
  return `
for round in {1..50}; do
  found=$(${chosenBackend() === 'bubblewrap' ? BY_PROC : BY_PS})
  [ -n "$found" ] || break
  kill -KILL \${found//[^0-9]/ } 2>/dev/null
done`;
}
