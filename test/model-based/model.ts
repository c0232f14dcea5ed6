import { hash } from 'node:crypto';
import { runIs, settingsOf } from '../../machines/shared/select.ts';
import type { Settings } from '../../machines/shared/settings.ts';
import type { Cause } from '../../src/kernel/record.ts';
import { lostEffects } from '../../src/kernel/recovery.ts';
import { type Protocol, step } from '../../src/kernel/step.ts';
import { World } from '../../src/kernel/world.ts';
import { causesOf, jobOf, opening, outcomeOf } from './inputs.ts';
import type { Move } from './moves.ts';

/** The whole protocol as a pure function of moves: the production `step`, with no host around it. */

export function begin(protocol: Protocol, settings: Settings): World {
  const world = new World();
  const input = { causes: opening(settings), time: 0, clock: 0, live: true };

  world.apply(step(protocol, world, input).commit);
  return world;
}

export function play(protocol: Protocol, before: World, move: Move): World {
  const world = before.clone();
  const clock = world.clock + (move.type === 'wait' ? move.ms : 0);

  const commit = (causes: Cause[], live = !runIs(world, 'paused')) =>
    world.apply(step(protocol, world, { causes, time: 0, clock, live }).commit);

  if (move.type === 'end') {
    for (const { job, address, seq, effect } of jobsOf(before)) {
      if (job !== move.job) continue;
      commit([{ type: 'outcome', address, seq, event: outcomeOf(effect, move, world) }]);
    }
  } else if (move.type === 'wait') {
    for (const [timer, { due }] of before.timers) {
      if (due <= clock) commit([{ type: 'timeout', timer }]);
    }
  } else if (move.type === 'restart') {
    commit([...causesOf(move, world), ...lostEffects(world)], true);
  } else {
    commit(causesOf(move, world));

    // Stopping a paused run takes a process of its own, which saves the team's work.
    if (runIs(before, 'paused') && runIs(world, 'closing')) commit(lostEffects(world));
  }

  return world;
}

/** The effects that can end now. A pause lets only those go on that could not run again. */
export function jobsOf(world: World) {
  const isPaused = runIs(world, 'paused');

  return [...world.effects]
    .filter(([, { seq, repeatable }]) => !isPaused || (!repeatable && seq <= world.startedUpTo))
    .map(([address, { seq, effect }]) => ({ job: jobOf(address, effect), address, seq, effect }));
}

/** The same for worlds that differ only in the numbering of their commits and letters. */
export function fingerprint(world: World): string {
  const sorted = <Value>(map: Map<string, Value>, show: (value: Value, key: string) => unknown) =>
    [...map].map(([key, value]) => key + JSON.stringify(show(value, key))).sort();

  const parts = [
    sorted(world.actors, ({ value, context, keys }, address) => {
      const placesInLine = keys.map((key) => world.under(key).indexOf(address));
      return [value, context, placesInLine];
    }),
    sorted(world.inboxes, ({ letters }) => letters.map(({ id: _, ...letter }) => letter)),
    sorted(world.effects, ({ effect, seq }) => [effect, seq <= world.startedUpTo]),
    sorted(world.timers, ({ due }) => due),
    JSON.stringify([world.clock, settingsOf(world)]),
  ];
  return hash('sha1', parts.join());
}
