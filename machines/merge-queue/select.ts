import { noteOf, settingsOf, the } from '../shared/select.ts';
import type { View } from '../shared/view.ts';
import type { Standing } from '../shared/work.ts';
import { namesItsFailures } from './ratchet.ts';

const TIMES_THE_BASE = 10;
const SHORTEST_TIMEOUT_MS = 5 * 60_000;

/** Nothing, unless the check that is now in force has run there. */
export function standingAt(view: View, place: 'base' | 'tip'): Standing | undefined {
  const standing = noteOf(view, 'standing', place);
  return standing?.command === settingsOf(view).check ? standing : undefined;
}

/** Undefined while no run of the whole suite shows how long it takes. */
export function checkTimeoutOf(view: View): number | undefined {
  const base = standingAt(view, 'base');
  const ranWhole = base?.passed || (namesItsFailures(base) && !base?.mayHaveSkippedSteps);
  const multiple = Math.max(SHORTEST_TIMEOUT_MS, TIMES_THE_BASE * (base?.ms ?? 0));

  return settingsOf(view).checkTimeoutMs ?? (ranWhole ? multiple : undefined);
}

/** The protected files that differ between the base and the tip. */
export function testsChangedOf(view: View): string[] {
  const files = new Set<string>();

  for (let merge = 0; merge < the(view, 'merge-queue').context.testChanges; merge++) {
    const { changed = [], reverted = [] } = noteOf(view, 'testChanges', String(merge)) ?? {};
    for (const file of changed) files.add(file);
    for (const file of reverted) files.delete(file);
  }
  return [...files].sort();
}
