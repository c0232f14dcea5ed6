import {
  awaitsTheUser,
  type Cap,
  isDone,
  listOf,
  revealed,
  type Status,
  settingsOf,
  type TaskStatus,
} from '../../../views/index.ts';
import type { Frame } from '../model/recording.ts';
import type { Remark } from '../model/run-index.ts';
import type { Page } from '../page.ts';

/** How a run stands, in words. */

const OUTCOMES: Record<NonNullable<Status['outcome']>, string> = {
  done: 'Every task is completed.',
  inherited: 'Every task is completed, and only tests that failed before still fail.',
  partial: 'Only part of the work is done.',
  failed: 'The run did not reach its goal.',
  stalled: 'The team stopped making progress.',
};

export function standingWords({ outcome, pause, changed }: Status, liveness: Page['liveness']) {
  if (outcome === 'done' && !changed) return 'Nothing was merged.';
  if (outcome) return `${OUTCOMES[outcome]}${changed ? '' : ' Nothing was merged.'}`;
  if (pause) return 'The run waits for you.';
  if (liveness === 'stopped') return 'Its process died before the work was done.';
  return liveness === 'unknown' ? 'This is the last that the page heard.' : 'The team is at work.';
}

export function checkWords({ check, check_result, branch }: Status): string {
  return {
    'no check': `There is no check, so ${branch} is unverified.`,
    unknown: `\`${check}\` has no verdict on ${branch}.`,
    green: `\`${check}\` passes on ${branch}.`,
    red: `\`${check}\` fails on ${branch}.`,
  }[check_result];
}

const WORST_FIRST = ['failed', 'skipped', 'cancelled'];

/** The tasks that came to nothing, and once the run is over, those that it did not get to. */
export function unfinishedOf({ tasks, outcome, dropped }: Status, undone: ReadonlySet<string>) {
  const states = new Map(tasks.map(({ id, state }) => [id, state]));
  const done = new Set(tasks.filter(isDone).map(({ id }) => id));
  const rank = ({ state }: TaskStatus) => [...WORST_FIRST, state].indexOf(state);

  function why({ id, state, failure, blocked_by, saved_work }: TaskStatus): string {
    const missing = blocked_by.filter((other) => !done.has(other));
    const needs = listOf(
      missing.map((other) => `${other} (${states.get(other)})`),
      5,
    );

    if (state === 'failed') return failure ?? 'No reason was given.';
    if (state === 'cancelled' && undone.has(id)) return 'You undid it, and its commit is reverted.';
    if (dropped.includes(id)) return 'It failed, and was cancelled with no completed replacement.';
    if (state === 'cancelled') return 'It was taken off the board.';
    if (missing.length > 0) return `It needs ${needs}.`;
    return saved_work ? `It was given back. Its work is in ${saved_work}.` : 'Nobody finished it.';
  }

  return tasks
    .filter(({ id, state }) => (outcome ? !done.has(id) : WORST_FIRST.includes(state)))
    .sort((a, b) => rank(a) - rank(b))
    .map((task) => ({ ...task, why: why(task) }));
}

/** What else a person must know before they rely on the branch, each under its title. */
export function cautionsOf(status: Status, remarks: Remark[]): [string, string][] {
  const { failing, inherited, check_advice, unchecked, flakes, review } = status;
  const unread = status.dead_letters.map(({ from, to }) => `${from} → ${to}`);
  const denied = status.approvals.flatMap((request) =>
    request.state === 'denied' && request.kind === 'permission' ? revealed(request.operation) : [],
  );
  const some = (items: string[]) => items.length > 0 && listOf([...new Set(items)], 20);

  const remarked = (kind: Remark['kind']) =>
    some(remarks.filter((remark) => remark.kind === kind).map(({ text }) => text));

  const cautions = {
    [inherited ? 'Tests that failed before, and still do' : 'Tests that fail']: some(failing),
    'The check failed before any work': check_advice,
    'Merged unchecked, since the check was already failing': some(unchecked),
    'Checks that failed and then did not': some(flakes.map(({ command }) => command)),
    [`Review: ${review?.verdict}`]: review && [review.report, ...review.objections].join('\n'),
    'Commands that were denied': some(denied),
    'Calls that your rules or hooks refused': remarked('refusal'),
    'What your hooks reported': remarked('report'),
    'Messages that were never read': some(unread),
  };
  return Object.entries(cautions).filter((entry): entry is [string, string] => Boolean(entry[1]));
}

const RAISES: Record<string, string> = {
  budget: ' --budget USD',
  team_budget: ' --team-budget USD',
  tokens: ' --max-tokens N',
  turns: ' --max-turns N',
  timeout: ' --timeout DURATION',
} satisfies Record<Cap['name'], string>;

type NextCommand = [command: string, does: string];

/** They name the run, since a page may outlive its being the latest. */
export function nextCommands({ status, world }: Frame, liveness: Page['liveness']): NextCommand[] {
  const { run, branch, outcome, pause, changed, check_result, inherited } = status;

  if (!outcome) {
    const raise = RAISES[pause?.reason ?? ''] ?? '';
    const decisions = status.approvals
      .filter(awaitsTheUser)
      .slice(0, 1)
      .map(
        ({ id }): NextCommand => [
          `partitur approve ${id} --run ${run}`,
          'grants the request, and deny refuses it',
        ],
      );

    // A resume alone would meet the same trouble again.
    const remedies: Record<string, NextCommand[]> = {
      refusal: [[`partitur send lead "…" --run ${run}`, 'explains what the model refused']],
      window: [['partitur trust', 'accepts the larger window, once partitur.json states it']],
    };

    return pause || liveness === 'stopped'
      ? [
          ...decisions,
          ...(remedies[pause?.reason ?? ''] ?? []),
          [`partitur resume ${run}${raise}`, 'goes on from here'],
        ]
      : [...decisions, [`partitur log -f ${run}`, 'follows the run in a terminal']];
  }

  const isJob = Boolean((world.note('frozen') as { job?: object } | undefined)?.job);
  const hasModelLead = settingsOf(world).lead === 'model';

  const commands: (NextCommand | false)[] = [
    isJob && [`partitur report ${run}`, 'prints the report'],
    changed
      ? [`partitur diff ${run}`, 'shows the change']
      : [`partitur log ${run}`, 'shows what happened'],
    changed &&
      (check_result === 'red' && !inherited
        ? [`partitur land --no-check ${run}`, 'merges it, although the check fails']
        : [`partitur land ${run}`, 'merges it into your branch']),
    hasModelLead
      ? [`partitur continue "…" --run ${run}`, 'asks the Lead for more']
      : changed && [`partitur run --from ${branch} "…"`, 'starts a new run from this work'],
  ];
  return commands.filter((command) => command !== false);
}
