import type { Cause } from './commit.ts';
import type { World } from './world.ts';

/** The effects that may have started under an earlier owner and must not run again, as outcomes. */
export function lostEffects(world: World): Cause[] {
  return [...world.effects]
    .filter(([, { seq, repeatable }]) => !repeatable && seq <= world.startedUpTo)
    .map(([address, { seq }]) => ({ type: 'outcome', address, seq, event: { type: 'LOST' } }));
}
