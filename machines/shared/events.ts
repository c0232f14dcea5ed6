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

/**
 * The public events, as charts publish them. The host adds id, seq, version and time.
 * `npm run docs` copies these comments into docs/reference/events.md.
 */
export interface Notices {
  /** The run began from the commit `base`, and will deliver to `branch`. */
  run_started: {
    run: string;
    branch: string;
    base: string;
    goal: string;
    setup: string | null;
    check: string | null;
  };
  /** A process took the run up again. */
  run_resumed: { run: string; branch: string };
  /** The run stopped, and can be resumed. `message` says what it needs. */
  run_paused: { reason: PauseReason; message: string };
  /** The run ended. `verified` says whether the check passed on the final commit. */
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
  /**
   * A member waits `ms` milliseconds, as for a failing API. The event also has `until`, the time at
   * which the wait ends.
   */
  waiting: { reason: string; ms: number };

  /** In a cluster, the process `owner` took the run. */
  run_owned: { owner: string };
  /** In a cluster, a worker was chosen for a member's worktree or for the checks. */
  worker_assigned: { worker: string };
  /** In a cluster, the run lost a worker. */
  worker_lost: { worker: string; reason: string };

  /**
   * A team proposal, a permission request or a plan waits for a decision. `approval` is the id for
   * `partitur approve`.
   */
  approval_requested: { approval: string } & Question;
  /** A request was decided, or has expired. */
  approval_decided: {
    approval: string;
    kind: Question['kind'];
    decision: 'granted' | 'denied' | 'expired';
    by: string;
    /** Which of a proposal's commands did not come into force. */
    note?: string;
  };

  /** A teammate joined the team. */
  teammate_spawned: { role: string; model: string };
  /** A teammate has nothing to do. */
  teammate_idle: Record<never, never>;
  /** A member's turn failed. */
  teammate_error: { message: string };
  /** A teammate left the team. */
  teammate_shutdown: { outcome: 'approved' | 'forced' };
  /** The Lead answered you. */
  lead_replied: { text: string };
  /** A message was sent. `mail` is its type. */
  mail_sent: { to: string; mail: MailType; summary: string };
  /** A message could not be delivered, because its reader has left. */
  dead_letter: { to: string; summary: string };
  /**
   * A model call ended. `usage` counts its tokens, and `cost_usd` is null if the model has no known
   * price.
   */
  model_call: { model: string; usage: Usage; cost_usd: number | null };
  /**
   * A member's conversation was shortened. `summarised` says whether the model wrote a summary for
   * it.
   */
  compacted: { summarised: boolean };

  /** Tasks were added to the board. */
  tasks_created: { count: number };
  /** A teammate began a task. */
  task_started: { subject: string; attempt: number };
  /** A member called a tool. */
  task_progress: { tool: string; summary: string };
  /** A tool call was refused. */
  call_denied: { tool: string; summary: string; reason: string };
  /** A hook failed without blocking, or has a message for the user. */
  hook_reported: { hook: string; command: string; message: string };
  /** A teammate handed a task in. */
  task_submitted: Record<never, never>;
  /** The task went back to its owner, as for a failed check or a conflict. */
  task_rejected: { reason: string };
  /** The task resolves its conflict, or merges, after the task `behind`, since both need `file`. */
  task_waiting: { behind: string; file: string };
  /** An unfinished task went back on the board. `saved` is the git ref of the work so far. */
  task_returned: { saved: string | null };
  /** A task is completed, and merged as `commit` if it changed anything. */
  task_result: {
    result: string;
    commit: string | null;
    /** The check could not say whether it broke anything. */
    unchecked?: true;
    /** A batch's file needed no change. */
    unchanged?: true;
  };
  /** A task failed. */
  task_failed: { reason: string };
  /** A task was skipped, because one that it depends on failed or was cancelled. */
  task_skipped: Record<never, never>;
  /** A task was cancelled. */
  task_cancelled: Record<never, never>;
  /** `commit` reverted a completed task, which is then cancelled. */
  task_undone: { commit: string };
  /** A task could not be reverted. */
  undo_failed: { message: string };
  /** The run's branch has all that yours has. */
  caught_up: { commits: number; message: string };
  /** Your newer commits could not be merged in. With a `task`, the merge is now that task's job. */
  catch_up_failed: { message: string };
  /** A check ran on `commit`. */
  check_finished: {
    commit: string;
    /** The names of the failing tests, where the output gives them. */
    failing?: string[];
    /** The protected files that were put back for this check. */
    restored?: string[];
  } & Pick<CheckReport, 'command' | 'passed' | 'output' | 'advice'>;
  /** A check failed, and then passed or failed in other tests, from scratch on the same commit. */
  check_flaked: { commit: string; command: string };
}

export type Notice<T extends keyof Notices = keyof Notices> = {
  [Type in T]: { type: Type; from: string; task?: string } & Notices[Type];
}[T];
