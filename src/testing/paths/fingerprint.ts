import { hash } from 'node:crypto';
import type { World } from '../../kernel/world.ts';
import { ownNotesOf } from '../../verify/abstraction.ts';

const texts = new WeakMap<object, string>();

/** Snapshots, inboxes and settings never change in place, and most outlast many steps. */
function textOnce<Part extends object>(part: Part, describe: (part: Part) => unknown): string {
  const text = texts.get(part) ?? hash('sha1', JSON.stringify(describe(part)), 'base64');
  texts.set(part, text);
  return text;
}

/** The same for worlds that differ only in built-in texts, and in the numbers of records and letters. */
export function fingerprintOf(world: World): string {
  const parts = [
    `${world.clock} ${textOnce(world.note('settings') as object, (settings) => settings)}`,
    ...ownNotesOf(world),
  ];

  for (const [address, snapshot] of world.actors) {
    const placesInLine = snapshot.keys.map((key) => world.under(key).indexOf(address));
    parts.push(
      address + textOnce(snapshot, ({ value, context }) => [value, context]) + placesInLine,
    );
  }
  for (const [name, inbox] of world.inboxes) {
    parts.push(name + textOnce(inbox, ({ letters }) => letters.map(({ id: _, ...rest }) => rest)));
  }
  for (const [address, { effect, seq }] of world.effects) {
    parts.push(address + textOnce(effect, (whole) => whole) + (seq <= world.startedUpTo));
  }
  for (const [timer, { due }] of world.timers) parts.push(`${timer} ${due}`);

  return hash('sha1', parts.sort().join());
}
