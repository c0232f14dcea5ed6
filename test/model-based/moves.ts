import type { Fault } from '../../machines/shared/model.ts';
import type { Settings } from '../../machines/shared/settings.ts';
import type { Command } from '../../src/run/commands.ts';
import type { MemberInput, TaskInput } from '../../src/tools/schemas.ts';

/** The alphabet of these tests. A path is a list of moves, and the host and the oracle both play it. */
export type Move =
  | End
  | { type: 'user'; command: Command }
  | { type: 'add'; tasks: TaskInput[]; teammates: (MemberInput & { prompt: string })[] }
  | { type: 'receive' }
  /** A set-up fails after the sandbox kept it from a host. It is always the same host. */
  | { type: 'refuse host' }
  /** A newer release takes over, with a rule for the Lead and one for teammates. */
  | { type: 'upgrade' }
  /** Running time passes until the next deadline. */
  | { type: 'wait'; ms: number }
  /** Ctrl-C. */
  | { type: 'interrupt' }
  /** The process dies, whatever it was doing, and a new one resumes from the journal. */
  | { type: 'restart'; settings: Partial<Settings> };

/** A job ends. A job is an effect's kind and subject, such as `model.call ann` or `lease.open a`. */
export interface End {
  type: 'end';
  job: string;
  /** How it ends, if not in the usual way. */
  as?: Fault['kind'] | Surprise;
  /** The tool calls in a model's reply. */
  calls?: ToolUse[];
}

type Surprise =
  | ('unfinished' | 'filling the window')
  | ('deny' | 'ask' | 'noSandbox')
  | ('empty' | 'unresolved' | 'lost')
  | ('conflict' | 'red' | 'red task check');

export interface ToolUse {
  id: string;
  name: string;
  // biome-ignore lint/suspicious/noExplicitAny: a model can write anything here.
  input: Record<string, any>;
}

/** How long the provider asks a client to wait, in every temporary fault. */
export const RETRY_AFTER_MS = 40_000;

/** The one check that the user's rules forbid. */
export const FORBIDDEN = 'curl example.com';

/** What can be seen of a run from outside. The host and the oracle must agree on all of it. */
export interface Observation {
  run: string;
  /** The effects under way. While the run is paused: those that started in spite of that. */
  jobs: string[];
  tasks: Record<string, string>;
  members: Record<string, string>;
  gates: Record<string, string>;
  /** Approvals and shutdown requests. */
  requests: Record<string, string>;
  /** Each answered call and command, as `ok` or `error`. A second answer would show as well. */
  answers: Record<string, string>;
  /** Each member's letters, by sender and then in order. */
  unread: Record<string, string[]>;
  read: Record<string, string[]>;
  deadLetters: number;
}

/** One line for a failure message. */
export function describeMove(move: Move): string {
  if (move.type !== 'end') {
    const { type, ...rest } = move;
    return `${type} ${JSON.stringify(rest)}`;
  }

  const calls = (move.calls ?? []).map(({ id, input }) => `${id} ${JSON.stringify(input)}`);
  return [`${move.job} ends`, move.as, ...calls].filter(Boolean).join(', ');
}

/** Mail is ordered for each sender. How senders interleave within one moment is left open. */
export function bySender(letters: readonly { from: string; type: string; content: string }[]) {
  return letters
    .toSorted((a, b) => a.from.localeCompare(b.from))
    .map(({ from, type, content }) => {
      const isQuoted = type === 'message' && from !== 'runtime';
      return `${type} from ${from}${isQuoted ? `: ${content}` : ''}`;
    });
}
