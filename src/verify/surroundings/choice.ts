import type { Address } from '../../../machines/shared/addresses.ts';
import type { BatchFile } from '../../../machines/shared/batch-files.ts';
import type { Fault } from '../../../machines/shared/model.ts';
import type { Settings } from '../../../machines/shared/settings.ts';
import type { OwnSignal, Signal } from '../../../machines/shared/signals.ts';
import type { Command } from '../../run/commands.ts';
import type { MemberInput, TaskInput } from '../../tools/schemas.ts';

/** All that the surroundings of a run can do, as plain data. Each choice leads to one record. */
export type Choice =
  | Start
  | End
  | ProgramChoice
  | { type: 'user'; command: Command }
  | ({ type: 'add' } & Additions)
  /** A program that leads the run reads its mail. */
  | { type: 'receive' }
  /** A set-up fails after the sandbox kept it from a host. It is always the same host. */
  | { type: 'refuse host' }
  /** A newer release takes over, with a rule for the Lead and one for teammates. */
  | { type: 'upgrade' }
  | ({ type: 'stray' } & Stray)
  /** So much running time passes, and a timer fires. */
  | { type: 'wait'; ms: number; timer: string }
  /** Ctrl-C. */
  | { type: 'interrupt' }
  | Restart
  | Continue
  /** A new process saves the team's work, for a run that was stopped while it was paused. */
  | { type: 'close' };

/** Tasks and teammates that the user names. */
export interface Additions {
  tasks: TaskInput[];
  teammates: MemberInput[];
}

export interface Start extends Partial<Additions> {
  type: 'start';
  goal: string;
  /** The commit that the run starts from. */
  base: string;
  settings: Settings;
  /** The tools that a teammate's role is limited to, by role. */
  roles?: Record<string, string[]>;
  files?: BatchFile[];
}

/** The process dies, if it still runs, and a new one resumes. */
export interface Restart {
  type: 'restart';
  settings?: Partial<Settings>;
  /** Where the old process moved the branch just before it died. */
  ref?: string;
  /** A task whose worktree the new process finds gone, and rebuilds. */
  rebuilt?: string;
}

/** A new process continues the run, whether that has finished or its process has died. */
export interface Continue {
  type: 'continue';
  text?: string;
  settings?: Partial<Settings>;
}

/** An effect ends: in the usual way, unless more is said. */
export interface End {
  type: 'end';
  /** The actor that started it. */
  address: Address;
  /** Its kind and subject, such as `model.call ann` or `lease.open a`. */
  effect: string;
  as?: ModelTrouble | 'broken down' | RuleTrouble | CommitTrouble | MergeTrouble;
  /** The tool calls in a model's reply. */
  calls?: Use[];
  /** How long the provider asks a client to wait, with a temporary fault. */
  retryAfterMs?: number;
  /** The task that has the conflict, if it is not the first. */
  task?: string;
  /** What an effect that the protocol adds reports, if not its first sample. */
  event?: OwnSignal;
}

/** An agent program does something while it has a prompt. */
export interface ProgramChoice {
  type: 'program';
  agent: string;
  deed: Deed;
}

export type Deed =
  /** With its own sign-in it needs no meter, so `calls` are what it then does. */
  | { kind: 'hear'; calls?: Use[] }
  /** A side call is a short one, such as for a title. */
  | { kind: 'ask the model'; isSide?: boolean }
  /** It calls a team tool, or asks for permission to run any other. */
  | { kind: 'call'; use: Use }
  /** It reports on a tool of its own. */
  | { kind: 'begin' | 'finish' | 'fail'; id: string };

export type ModelTrouble =
  | Fault['kind']
  | 'unfinished'
  | 'filling the window'
  | 'broken at its end'
  | 'nothing new'
  | 'to a cut prompt'
  | 'to a long prompt'
  | 'past a smaller window';
export type RuleTrouble = 'deny' | 'ask' | 'noSandbox' | 'stop';
export type BatchTrouble =
  'needs no change' | 'misses its file' | 'breaks their files' | 'breaks their checks';
export type CommitTrouble =
  | BatchTrouble
  | 'red'
  | 'fails its own check'
  | 'empty'
  | 'lost'
  | 'unresolved'
  | 'unconfirmed'
  | 'hangs'
  | 'passes on an old build'
  | 'weakens a test'
  | 'adds a skip'
  | 'mends the base';
/** A `clash` is a failure that only the merge of the user's commits with the team's has. */
export type MergeTrouble =
  'clash' | 'conflict' | 'all conflict' | 'red' | 'red task check' | 'timeout' | 'weakened';

/** A tool call as a model writes it. */
export interface Use {
  name: string;
  input: Record<string, unknown>;
  /** By default it is made from the call's place in its reply. */
  id?: string;
}

/** A signal that no tool or command would send, delivered straight to an actor. */
export interface Stray {
  label: string;
  to: string;
  event: Signal | OwnSignal;
}
