import type { MailType } from './mail.ts';
import type { Usage } from './model.ts';
import type { CheckReport, MemberSpec } from './work.ts';

export type Outcome = 'done' | 'inherited' | 'partial' | 'failed' | 'stalled';

export const CAPS = ['budget', 'team_budget', 'tokens', 'timeout', 'turns'] as const;

export type PauseReason =
  | (typeof CAPS)[number]
  | 'approval'
  | 'account'
  | 'outage'
  | 'refusal'
  | 'window'
  | 'sandbox'
  | 'blocked'
  | 'stalled'
  | 'interrupted';

/** What a person is asked to decide, in full. */
export type Question =
  | {
      kind: 'team';
      members: MemberSpec[];
      rationale: string;
      budget_usd: number | null;
      setup: string | null;
      check: string | null;
    }
  | { kind: 'permission'; operation: string; rule: string | null }
  | { kind: 'plan'; plan: string };

/** The public events, as charts publish them. The host adds id, seq, version and time. */
export interface Notices {
  run_started: {
    run: string;
    branch: string;
    base: string;
    goal: string;
    setup: string | null;
    check: string | null;
  };
  run_resumed: { run: string; branch: string };
  run_paused: { reason: PauseReason; message: string };
  run_finished: {
    outcome: Outcome;
    verified: boolean;
    branch: string;
    cost_usd: number | null;
    /** Whether anything was merged. */
    changed?: boolean;
    /** The protected files that differ from the base. */
    tests_changed?: string[];
  };
  waiting: { reason: string; ms: number };

  /** In a cluster, from the host: who has taken the run, and where its leases and checks are. */
  run_owned: { owner: string };
  worker_assigned: { worker: string };
  worker_lost: { worker: string; reason: string };

  approval_requested: { approval: string } & Question;
  approval_decided: {
    approval: string;
    kind: Question['kind'];
    decision: 'granted' | 'denied' | 'expired';
    by: string;
    /** Which of a proposal's commands did not come into force. */
    note?: string;
  };

  teammate_spawned: { role: string; model: string };
  teammate_idle: Record<never, never>;
  teammate_error: { message: string };
  teammate_shutdown: { outcome: 'approved' | 'forced' };
  lead_replied: { text: string };
  mail_sent: { to: string; mail: MailType; summary: string };
  dead_letter: { to: string; summary: string };
  model_call: { model: string; usage: Usage; cost_usd: number | null };
  compacted: { summarised: boolean };

  tasks_created: { count: number };
  task_started: { subject: string; attempt: number };
  task_progress: { tool: string; summary: string };
  call_denied: { tool: string; summary: string; reason: string };
  /** A hook failed without blocking, or has a message for the user. */
  hook_reported: { hook: string; command: string; message: string };
  task_submitted: Record<never, never>;
  task_rejected: { reason: string };
  /** It resolves its conflict, or merges, after the task `behind`, since both need `file`. */
  task_waiting: { behind: string; file: string };
  task_returned: { saved: string | null };
  task_result: { result: string; commit: string | null; unchecked?: true; unchanged?: true };
  task_failed: { reason: string };
  task_skipped: Record<never, never>;
  task_cancelled: Record<never, never>;
  /** `commit` reverts it. The task is then cancelled. */
  task_undone: { commit: string };
  undo_failed: { message: string };
  /** The branch has all that the user's has. */
  caught_up: { commits: number; message: string };
  /** With a `task`, the merge is now that task's job. */
  catch_up_failed: { message: string };
  check_finished: {
    commit: string;
    /** The names of the failing tests, where the output gives them. */
    failing?: string[];
    /** The protected files that were put back for this check. */
    restored?: string[];
  } & Pick<CheckReport, 'command' | 'passed' | 'output' | 'advice'>;
  /** It failed, and then passed or failed in other tests, from scratch on the same commit. */
  check_flaked: { commit: string; command: string };
}

export type Notice<T extends keyof Notices = keyof Notices> = {
  [Type in T]: { type: Type; from: string; task?: string } & Notices[Type];
}[T];
