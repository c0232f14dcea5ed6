import type { ToolOutput } from '../../../machines/shared/calls.ts';
import { listOf } from '../../../machines/shared/text.ts';
import type { Endpoint } from '../../policy/domains.ts';

export interface CommandResult {
  code: number | null;
  output: string;
  /** The output before it was shortened for a reader. */
  whole?: string;
  timedOut: boolean;
  /** What it asked of the proxy, if it had one. */
  reached: Endpoint[];
  refused: string[];
}

export const NO_NETWORK =
  /EAI_AGAIN|\bENOTFOUND|ENETUNREACH|Network is unreachable|Could not resolve host|failure in name resolution|UnknownHost|Unknown host|dial tcp: lookup/i;

/** What Node, Go, Python and Java say when Seatbelt refuses a port. */
const PORT_REFUSED =
  /(listen|connect) EPERM|(bind|connect): operation not permitted|(bind|connect)\(.*\n[\s~^]*PermissionError: \[Errno 1\]|SocketException: Operation not permitted/;
const PORT_HINT =
  'On macOS the sandbox allows only the ports from $PARTITUR_PORT_FIRST to $PARTITUR_PORT_LAST, and forwarded ones. The user can open the whole loopback with --allow "Domain(localhost)".';

/** Failures that the sandbox may have caused, and the way on from each. */
const SANDBOX_HINTS: [RegExp, string][] = [
  [NO_NETWORK, 'The sandbox has no network unless the call asks for it, with access: "network".'],
  [PORT_REFUSED, PORT_HINT],
  [
    /\.git\/\S*: (Operation not permitted|Read-only file system)/,
    'Git can only read here. Your work is committed for you; to restore a file, use `git show HEAD:FILE > FILE`.',
  ],
  [
    /Read-only file system|EROFS|[Oo]peration not permitted/,
    "Only the worktree, $HOME and $TMPDIR are writable, and no path that the user's rules close.",
  ],
];

/** Who can connect to a port that a background command opens. */
const AUDIENCES = {
  everywhere: 'Use a port from $PARTITUR_PORT_FIRST to $PARTITUR_PORT_LAST.',
  lease: 'Your later commands reach its ports on localhost, unless they ask for more access.',
  host: 'It is on the host network: only commands with `access` reach its ports.',
  nowhere:
    'On this machine other commands cannot reach its ports. To use a server, start it and its ' +
    'client in one command.',
};

export function describeResult(
  { code, output, timedOut, refused }: CommandResult,
  timeoutSeconds: number,
  isContained: boolean,
): ToolOutput {
  if (code === 0) return { text: output.trim() ? output : '[No output]', isError: false };

  if (timedOut) {
    const note = `Killed after ${timeoutSeconds} s. Raise timeout_s, or use background: true`;
    return { text: withNote(output, note), isError: true };
  }

  if (code === null) return { text: withNote(output, 'The command did not finish'), isError: true };

  const hint =
    refused.length > 0
      ? `No rule lets it reach ${listOf(refused, 5)}. A call can ask for access: "network".`
      : isContained && SANDBOX_HINTS.find(([symptom]) => symptom.test(output))?.[1];
  return { text: withNote(output, `Exit code ${code}${hint ? `. ${hint}` : ''}`), isError: true };
}

/** A check is red for this on the user's own commit, so the reason goes into its output. */
export function withPortHint(result: CommandResult): CommandResult {
  if (result.code === 0 || !PORT_REFUSED.test(result.output)) return result;

  const { output, whole = output } = result;
  return { ...result, output: withNote(output, PORT_HINT), whole: withNote(whole, PORT_HINT) };
}

export function describeStart(id: string, audience: keyof typeof AUDIENCES): ToolOutput {
  return {
    text: `Started ${id}. Read its output, or stop it, with bash_output. ${AUDIENCES[audience]}`,
    isError: false,
  };
}

export const STILL_RUNNING = 'Still running';

/** `code` is undefined while the command runs, and null if it was stopped. */
export function describeBackground(output: string, code: number | null | undefined): ToolOutput {
  if (code === undefined) return { text: withNote(output, STILL_RUNNING), isError: false };
  if (code === null) return { text: withNote(output, 'Stopped'), isError: false };

  return { text: withNote(output, `Exit code ${code}`), isError: code !== 0 };
}

function withNote(output: string, note: string): string {
  return `${output.trimEnd()}\n[${note}]`.replace(/^\n/, '');
}
