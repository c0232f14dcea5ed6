import type { Address } from '../../machines/shared/addresses.ts';
import type { Cause } from './record.ts';
import type { World } from './world.ts';

/** The outcome of an effect that will never report one. */
export function lost(address: Address, seq: number): Cause {
  return { type: 'outcome', address, seq, event: { type: 'LOST' } };
}

/** The effects that may have started under an earlier owner and must not run again, as outcomes. */
export function lostEffects(world: World): Cause[] {
  return [...world.effects]
    .filter(([, { seq, repeatable }]) => !repeatable && seq <= world.startedUpTo)
    .map(([address, { seq }]) => lost(address, seq));
}
