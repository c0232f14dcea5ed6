import type { Price } from './model.ts';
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

  budget: number;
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
  prices: Record<string, Price>;
  maxWaitMs: number;
  idleTimeoutMs: number;

  allow: string[];
  deny: string[];
  sandbox: 'auto' | 'off';
  onAsk: 'deny' | 'wait';
  /** A person watches this owner of the run. A resume never inherits it. */
  attended?: boolean;
  planReviewer: 'lead' | 'user';
  graceMs: number;
}

export function waitsForAPerson({ onAsk, attended = false }: Settings): boolean {
  return attended || onAsk === 'wait';
}
