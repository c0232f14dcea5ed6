import {
  awaitsTheUser,
  listOf,
  revealed,
  type Status,
  type TaskStatus,
} from '../../../views/index.ts';
import type { Page } from '../page.ts';

/** How a run stands, in words. */

const OUTCOMES: Record<NonNullable<Status['outcome']>, string> = {
  done: 'Every task is completed.',
  inherited: 'Every task is completed, and only tests that failed before still fail.',
  partial: 'Only part of the work is done.',
  failed: 'The run did not reach its goal.',
  stalled: 'The team stopped making progress.',
};

export function standingWords({ outcome, pause, changed }: Status, vitality: Page['vitality']) {
  if (outcome === 'done' && !changed) return 'Nothing was merged.';
  if (outcome) return `${OUTCOMES[outcome]}${changed ? '' : ' Nothing was merged.'}`;
  if (pause) return 'The run waits for you.';
  if (vitality === 'stopped') return 'Its process died before the work was done.';
  return vitality === 'unknown' ? 'This is the last that the page heard.' : 'The team is at work.';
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
export function unfinishedOf({ tasks, outcome, dropped }: Status) {
  const states = new Map(tasks.map(({ id, state }) => [id, state]));
  const rank = ({ state }: TaskStatus) => [...WORST_FIRST, state].indexOf(state);

  function why({ id, state, failure, blocked_by, saved_work }: TaskStatus): string {
    const missing = blocked_by.filter((other) => states.get(other) !== 'completed');
    const needs = listOf(
      missing.map((other) => `${other} (${states.get(other)})`),
      5,
    );

    if (state === 'failed') return failure ?? 'No reason was given.';
    if (dropped.includes(id)) return 'It failed, and was cancelled with no completed replacement.';
    if (state === 'cancelled') return 'It was taken off the board.';
    if (missing.length > 0) return `It needs ${needs}.`;
    return saved_work ? `It was given back. Its work is in ${saved_work}.` : 'Nobody finished it.';
  }

  return tasks
    .filter(({ state }) => (outcome ? state !== 'completed' : WORST_FIRST.includes(state)))
    .sort((a, b) => rank(a) - rank(b))
    .map((task) => ({ ...task, why: why(task) }));
}

/** What else a person must know before they rely on the branch, each under its title. */
export function cautionsOf(status: Status): [string, string][] {
  const { failing, inherited, check_advice, unchecked, flakes, review } = status;
  const unread = status.dead_letters.map(({ from, to }) => `${from} → ${to}`);
  const denied = status.approvals.flatMap((request) =>
    request.state === 'denied' && request.kind === 'permission' ? revealed(request.operation) : [],
  );
  const some = (items: string[]) => items.length > 0 && listOf([...new Set(items)], 20);

  const cautions = {
    [inherited ? 'Tests that failed before, and still do' : 'Tests that fail']: some(failing),
    'The check failed before any work': check_advice,
    'Merged unchecked, since the check was already failing': some(unchecked),
    'Checks that failed and then did not': some(flakes.map(({ command }) => command)),
    [`Review: ${review?.verdict}`]: review && [review.report, ...review.objections].join('\n'),
    'Commands that were denied': some(denied),
    'Messages that were never read': some(unread),
  };
  return Object.entries(cautions).filter((entry): entry is [string, string] => Boolean(entry[1]));
}

const RAISES: Record<string, string> = {
  budget: ' --budget USD',
  team_budget: ' --team-budget USD',
  tokens: ' --max-tokens N',
  timeout: ' --timeout DURATION',
};

/** Each command, and what it does. They name the run, since a page may outlive its being the latest. */
export function nextCommands(status: Status, vitality: Page['vitality']): [string, string][] {
  const { run, outcome, pause, changed, check_result, inherited } = status;

  if (!outcome) {
    const raise = RAISES[pause?.reason ?? ''] ?? '';
    const decisions = status.approvals
      .filter(awaitsTheUser)
      .slice(0, 1)
      .map(({ id }): [string, string] => [
        `partitur approve ${id} --run ${run}`,
        'grants the request, and deny refuses it',
      ]);

    return pause || vitality === 'stopped'
      ? [...decisions, [`partitur resume ${run}${raise}`, 'goes on from here']]
      : [...decisions, [`partitur log -f ${run}`, 'follows the run in a terminal']];
  }
  const more: [string, string] = [`partitur continue "…" --run ${run}`, 'asks the Lead for more'];
  if (!changed) return [[`partitur log ${run}`, 'shows what happened'], more];

  return [
    [`partitur diff ${run}`, 'shows the change'],
    check_result === 'red' && !inherited
      ? [`partitur land --no-check ${run}`, 'merges it, although the check fails']
      : [`partitur land ${run}`, 'merges it into your branch'],
    more,
  ];
}
