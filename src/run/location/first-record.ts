import { UsageError } from '../../../machines/shared/errors.ts';
import type { View } from '../../../machines/shared/view.ts';
import { World } from '../../kernel/world.ts';
import { frozenOf } from '../frozen.ts';
import type { LocateOptions } from '../options.ts';
import type { Parts } from '../parts.ts';
import { type Location, locate, locateAll } from './location.ts';

/** A run as its first record left it, which is quick to read however long the journal is. */
export async function viewAtStart({ store }: Location): Promise<View | undefined> {
  for await (const [first] of store.read()) {
    if (!first) continue;

    const world = new World();
    world.apply(first);
    return world;
  }
  return undefined;
}

async function isAReview(location: Location): Promise<boolean> {
  const view = await viewAtStart(location);
  return view !== undefined && frozenOf(view).job?.kind === 'review';
}

/** The run that is named, or else the latest that is no review. `advice` is for one that is. */
export async function locateWithChanges(
  options: LocateOptions,
  parts: Parts,
  advice: string,
): Promise<Location> {
  const meant = await locate(options, parts);
  if (!(await isAReview(meant))) return meant;

  const earlier = options.run === undefined ? await locateAll(options, parts) : [];
  for (const location of earlier.reverse()) if (!(await isAReview(location))) return location;
  throw new UsageError(`Run ${meant.id} is a review, which changes nothing. ${advice}`, {
    code: 'REFUSED',
  });
}
