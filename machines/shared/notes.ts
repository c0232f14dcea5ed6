import type { Question } from './events.ts';
import type { Letter } from './mail.ts';
import type { Role } from './roles.ts';
import type { Settings } from './settings.ts';

/** What agents must know of rules that are newer than their run's frozen prompts. */
export interface NewRules {
  lead: string;
  teammate: string;
}

/** Texts and other bulk that snapshots refer to but do not hold, by the first part of their key. */
export interface Notes {
  settings: Settings;
  /** The size in bytes of the longest frozen system prompt and tool list. */
  prefix: number;
  goal: string;
  /** The format version up to which agents know the rules, and what they were told. Absent in version 1. */
  rules: NewRules & { version: number };
  /** The Lead's last words. */
  summary: string;
  /** The output of the run's check on the tip, while that is red. */
  redTip: string;
  role: Role;
  brief: string;
  task: { subject: string; description: string; check: string | null; byUser: boolean };
  result: string;
  /** What last went wrong with a task. */
  trouble: string;
  plan: string;
  question: Question;
  /** A letter that was too long to show whole. */
  letter: Letter;
}

export function noteKey(kind: keyof Notes, id?: string): string {
  return id === undefined ? kind : `${kind}:${id}`;
}
