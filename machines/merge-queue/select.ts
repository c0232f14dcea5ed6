import { listed } from '../shared/addresses.ts';
import { noteOf, settingsOf, the } from '../shared/select.ts';
import type { View } from '../shared/view.ts';
import type { Standing } from '../shared/work.ts';
import { namesItsFailures } from './compare.ts';

const TIMES_THE_BASE = 10;
const SHORTEST_TIMEOUT_MS = 5 * 60_000;

/** Nothing, unless the check that is now in force has run there. */
export function standingAt(view: View, place: 'base' | 'tip' | 'doubted'): Standing | undefined {
  const standing = noteOf(view, 'standing', place);
  return standing?.command === settingsOf(view).check ? standing : undefined;
}

/** Undefined while no run of the whole suite shows how long it takes. */
export function checkTimeoutOf(view: View): number | undefined {
  const base = standingAt(view, 'base');
  // Waiting as long again for each merge would show nothing more.
  if (base?.timedOut) return settingsOf(view).checkTimeoutMs ?? SHORTEST_TIMEOUT_MS;

  const ranWhole = base?.passed || (namesItsFailures(base) && !base?.mayHaveSkippedSteps);
  const multiple = Math.max(SHORTEST_TIMEOUT_MS, TIMES_THE_BASE * (base?.ms ?? 0));

  return settingsOf(view).checkTimeoutMs ?? (ranWhole ? multiple : undefined);
}

/** The protected files that differ between the base and the tip, each with the tasks that changed it. */
export function testChangersOf(view: View): Map<string, string[]> {
  const changers = new Map<string, string[]>();

  for (let merge = 0; merge < the(view, 'merge-queue').context.testChanges; merge++) {
    const { changed = [], reverted = [] } = noteOf(view, 'testChanges', String(merge)) ?? {};
    for (const { file, task } of changed) changers.set(file, [...(changers.get(file) ?? []), task]);
    for (const file of reverted) changers.delete(file);
  }
  return changers;
}

export function testsChangedOf(view: View): string[] {
  return [...testChangersOf(view).keys()].sort();
}

/** Whether a catch-up or an undo waits, or is under way. */
export function hasUsersRequest(view: View): boolean {
  const { catchUp, request } = the(view, 'merge-queue').context;
  return Boolean(catchUp || request) || view.under(listed.tasksIn('undoing')).length > 0;
}
