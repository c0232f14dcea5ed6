import { failuresOf } from '../../machines/merge-queue/compare.ts';
import { brokenFilesOf } from '../../machines/merge-queue/done-files.ts';
import { standingAt, testsChangedOf } from '../../machines/merge-queue/select.ts';
import { tipVerdict } from '../../machines/run/facts.ts';
import { LEAD } from '../../machines/shared/addresses.ts';
import { CAPS, type Outcome } from '../../machines/shared/events.ts';
import { costSoFar } from '../../machines/shared/ledger.ts';
import { DEAD_LETTERS } from '../../machines/shared/mail.ts';
import { type Actor, all, noteOf, settingsOf, the } from '../../machines/shared/select.ts';
import { stateOf, type View } from '../../machines/shared/view.ts';
import { droppedFailuresOf } from '../../machines/task/select.ts';
import { activityOf, runtimeActivityOf } from './activity.ts';
import { pauseOf, requestsOf } from './requests.ts';
import { isUnderReview, REVIEWER, reviewOf } from './review.ts';
import type { Spend, Tally } from './tally.ts';

export type Status = ReturnType<typeof statusOf>;
export type MemberStatus = Status['members'][number];
export type TaskStatus = Status['tasks'][number];

/** It is completed, or it was found to need no change. */
export function isDone({ state }: TaskStatus): boolean {
  return state === 'completed' || state === 'unchanged';
}

type Member = Actor<'lead' | 'teammate'>;

function spendOf({ calls, usd }: Spend = { calls: 0, usd: 0 }) {
  return { calls, cost_usd: usd === null ? null : Math.round(usd * 1e6) / 1e6 };
}

function iso(time: number | undefined): string | null {
  return time ? new Date(time).toISOString() : null;
}

function membersOf(view: View, tally: Tally) {
  const member = (actor: Member, name: string, role: string, task: string | null) => {
    const past = tally.members.get(name);
    return {
      name,
      role,
      state: stateOf(actor),
      task,
      activity: activityOf(view, name),
      waiting: past?.wait ? { reason: past.wait.reason, until: iso(past.wait.until) } : null,
      last_active: iso(past?.lastActive),
      unread: view.inbox(name).letters.length,
      ...spendOf(past),
    };
  };

  return [
    member(the(view, 'lead'), LEAD, LEAD, null),
    ...all(view, 'teammate').map((actor) =>
      member(actor, actor.context.name, actor.context.role, actor.context.task),
    ),
  ];
}

function tasksOf(view: View, tally: Tally) {
  return all(view, 'task').map((task) => {
    const { id, owner, attempt, blockedBy, commit, savedRef } = task.context;
    const state = stateOf(task);

    return {
      id,
      subject: noteOf(view, 'task', id)?.subject ?? '',
      state,
      owner,
      attempts: attempt,
      blocked_by: blockedBy,
      commit: state === 'completed' ? commit : null,
      saved_work: savedRef,
      failure: state === 'failed' ? (noteOf(view, 'trouble', id) ?? null) : null,
      ...spendOf(tally.tasks.get(id)),
    };
  });
}

/** Null until the reviewer of `--review` has begun. It is no member, since nobody can write to it. */
function reviewerOf(view: View, tally: Tally) {
  const past = tally.members.get(REVIEWER);
  if (!past) return null;

  const activity = isUnderReview(view) ? 'reading the result' : null;
  return { name: REVIEWER, activity, ...spendOf(past) };
}

/** The ref that a catch-up would merge. `frozenOf` has the same, but does not run in a browser. */
function followsOf(view: View): string | null {
  const caughtUp = noteOf(view, 'caughtUp');
  const frozen = view.note('frozen') as { beginning: typeof caughtUp } | undefined;

  return (caughtUp ?? frozen?.beginning)?.follows ?? null;
}

/** A run as `status --json` shows it, with the charts' own state names. */
export function statusOf(view: View, tally: Tally) {
  const run = the(view, 'run');
  const { id, branch, base, outcome } = run.context;
  const { ledger } = the(view, 'limiter').context;
  const { tip, tipCheck } = the(view, 'merge-queue').context;
  const { setup, check, budget } = settingsOf(view);

  return {
    run: id,
    state: stateOf(run),
    outcome,
    pause: pauseOf(view),
    activity: runtimeActivityOf(view),
    goal: noteOf(view, 'goal') ?? '',
    summary: noteOf(view, 'summary') ?? null,
    started: iso(tally.startedAt),
    updated: iso(tally.updatedAt),

    branch,
    follows: followsOf(view),
    base,
    tip,
    setup: setup?.command ?? null,
    check,
    check_result: tipVerdict(view),
    check_advice: tally.advice,
    changed: tip !== base,
    failing: failuresOf(standingAt(view, 'tip')),
    inherited: tipCheck?.isInherited ?? false,
    /** The tasks that were merged while the check could not say whether they broke anything. */
    unchecked: [...tally.unchecked],
    flakes: [...tally.flakes],
    tests_changed: testsChangedOf(view),
    dropped: droppedFailuresOf(view),
    broken: brokenFilesOf(view).map(({ file }) => file),
    review: reviewOf(view),

    cost_usd: costSoFar(ledger),
    unconfirmed_usd: ledger.unconfirmed,
    budget_usd: budget,
    usage: tally.usage,

    members: membersOf(view, tally),
    reviewer: reviewerOf(view, tally),
    tasks: tasksOf(view, tally),
    approvals: requestsOf(view),
    dead_letters: view.inbox(DEAD_LETTERS).letters,
    hosts: tally.hosts.status,
  };
}

const OUTCOME_CODES: Record<Outcome, number> = {
  done: 0,
  inherited: 6,
  partial: 1,
  failed: 1,
  stalled: 1,
};

/** A review is complete, and found something at or above the severity that fails it. */
export const EXIT_FINDINGS = 5;

/**
 * The exit code of a run that has finished or paused.
 *
 * @example
 * process.exitCode = exitCodeOf(await run.ended);
 */
export function exitCodeOf({ outcome, pause, review }: Status): number {
  const isWhole = outcome === 'done' || outcome === 'inherited';
  if (isWhole && review?.verdict === 'failed') return EXIT_FINDINGS;
  if (isWhole && review?.verdict === 'incomplete') return 1;
  if (outcome) return OUTCOME_CODES[outcome];
  return CAPS.some((cap) => cap === pause?.reason) ? 4 : 3;
}
