import { headline, listOf } from '../../machines/shared/text.ts';
import { reviewLines } from '../views/review.ts';
import type { Status } from '../views/status.ts';

/** A run's verdict in words, the same in a report and in a pull request. */

const CHECK_WORDS: Record<Status['check_result'], string> = {
  'no check': 'none, so the result is unverified',
  unknown: 'no verdict',
  green: 'passed',
  red: 'FAILED',
};

export function checkResultWords({ check, check_result }: Status): string {
  return CHECK_WORDS[check ? check_result : 'no check'];
}

export function checkWords(status: Status): string {
  return [status.check, checkResultWords(status)].filter(Boolean).join(': ');
}

export function flakeWords({ command, commit }: { command: string; commit: string }): string {
  return `${headline(command, 60)} gave two results on ${commit.slice(0, 8)}`;
}

/** What a person must know before they rely on the branch, each with its label. */
export function cautions(status: Status): [string, string][] {
  const { failing, inherited, unchecked, flakes, tests_changed, dropped, review } = status;
  const lists: [string, string, string[]][] = [
    ['Failing', inherited ? 'inherited from the base: ' : '', failing],
    ['Merged', 'unchecked, in whole or in part, since the check was already failing: ', unchecked],
    ['Tests', 'these of yours were changed: ', tests_changed],
    ['Flaky', '', flakes.map(flakeWords)],
    ['Dropped', 'failed, and cancelled with no completed replacement: ', dropped],
    ['Broken', 'done, until a later change: ', status.broken],
  ];

  const lines = lists
    .filter(([, , items]) => items.length > 0)
    .map(([label, lead, items]): [string, string] => [
      label,
      lead + listOf(items, label === 'Tests' ? Infinity : 20),
    ]);
  return review ? [...lines, ['Review', reviewLines(review).join('\n')]] : lines;
}
