import type { AgentProgram } from './agents.ts';
import type { Hook } from './hooks.ts';
import type { Effort, Limits, ModelTraits, Price } from './model.ts';
import type { Setup } from './work.ts';

/** What the user decided for a run. It is stored with the run, and `resume` can override it. */
export interface Settings {
  /** Who leads: a model, or a program that takes the Lead's mail itself. */
  lead: 'model' | 'program';
  /** Whether the run ends once nobody can move, or only on the user's word. */
  ending: 'automatic' | 'manual';
  /** Teammates approved in advance, in all. */
  team: number;
  check: string | null;
  setup: Setup | null;
  /** The files that these commands were detected from, for those that nobody named. */
  detected?: { setup?: string; check?: string };
  /** The commands that the user chose to go without. Only their own yes brings one in. */
  without?: ('setup' | 'check')[];
  /** The names of the variables that commands get. Their values are never stored. */
  env?: string[];
  /** The ports of the host's loopback that commands reach. */
  forward?: number[];
  /** Absent where it follows from the time that the check took on the base. */
  checkTimeoutMs?: number;
  /** Globs of more files to protect, and of protected files that any task may change. */
  protect?: string[];
  mayChange?: string[];
  /** A reviewer reads the result before the run finishes. */
  review?: boolean;

  budget: number;
  /** The user gave the budget, so no call may go uncounted by it. */
  budgetIsSet?: boolean;
  /** Replaces the budget that each team's approval names. */
  teamBudget: number | null;
  maxTokens: number | null;
  maxTasks: number;
  timeoutMs: number | null;
  concurrency: number;
  maxCommands: number;

  /** Rejected submissions that fail a task. */
  taskTries: number;
  taskBudget: number | null;
  /** How long an owner may work on one try. */
  taskTimeoutMs: number | null;

  model: string;
  leadModel: string;
  /** The models that teammates were given, and those that a resume put in their place. */
  replacedModels?: Record<string, string>;
  effort?: Effort;
  leadEffort?: Effort;
  /** The models of teammates that the user named, and of trusted roles at other providers. */
  otherModels?: string[];
  /** Each has a whole price or none. */
  prices: Record<string, Partial<Price> & Limits>;
  /** What the catalogue said of the models of the run's providers. */
  catalogue?: Record<string, ModelTraits>;
  /** The agent programs that teammates may be, by name: those that the user named or trusted. */
  agents?: Record<string, AgentProgram>;
  /** How many prompts a teammate gets whose program has its own sign-in. */
  maxTurns?: number;
  /** The tokens at which a conversation is compacted. Absent where that follows from its cost. */
  compactAt?: number;
  maxWaitMs: number;
  idleTimeoutMs: number;

  allow: string[];
  /** The rules that the user granted when set-up asked. They serve no other command. */
  setupAllow?: string[];
  deny: string[];
  /** Tools that no agent may use. */
  deniedTools?: string[];
  /** Exceptions to the allow rules. */
  ask?: string[];
  hooks?: Hook[];
  sandbox: 'auto' | 'off';
  onAsk: 'deny' | 'wait';
  /** A person watches this owner of the run. A resume never inherits it. */
  attended?: boolean;
  /** The command that hears when the run needs a person or ends. */
  notify?: string;
  planReviewer: 'lead' | 'user';
  graceMs: number;
}

export function waitsForAPerson({ onAsk, attended = false }: Settings): boolean {
  return attended || onAsk === 'wait';
}

export type Commands = Pick<Settings, 'setup' | 'check' | 'detected' | 'without'>;

/**
 * The commands in force once a proposal is granted. What the user named always stands. A detected
 * command gives way only to one that a person has read.
 */
export function withProposed(current: Commands, proposed: Commands, isRead: boolean): Commands {
  const takes = (name: 'setup' | 'check') => {
    if (proposed[name] === null) return false;
    if (current[name] === null) return isRead || !current.without?.includes(name);
    return isRead && current.detected?.[name] !== undefined;
  };
  const source = (name: 'setup' | 'check') => (takes(name) ? undefined : current.detected?.[name]);

  return {
    setup: (takes('setup') ? proposed : current).setup,
    check: (takes('check') ? proposed : current).check,
    ...(current.detected && { detected: { setup: source('setup'), check: source('check') } }),
  };
}
