import { expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { QuietWatchers } from '../../src/kernel/quiet-watchers.ts';
import { compile, step } from '../../src/kernel/step.ts';
import { World } from '../../src/kernel/world.ts';

const watcher = createMachine({
  initial: 'waiting',
  states: {
    waiting: { on: { SETTLED: { guard: ({ event }) => event.facts, target: 'done' } } },
    done: {},
  },
});
const other = createMachine({ initial: 'idle', states: { idle: {} } });

/** A world in which the watcher has declined, and waits until `isDue` holds. */
function watching(isDue) {
  const world = new World();
  const quiet = new QuietWatchers();
  const seen = { asked: 0, state: () => world.actor('watcher').value, take };

  function facts(view) {
    seen.asked += 1;
    return isDue(view);
  }
  const charts = { watcher: { machine: watcher, facts }, other: { machine: other } };
  const protocol = compile({ charts, watchers: ['watcher'], unhandled: () => [] });

  function take(...causes) {
    const input = { causes, time: 0, clock: world.seq, live: true };
    world.apply(step(protocol, world, input, quiet).commit);
  }

  take({ type: 'spawn', address: 'watcher' });
  take();
  return seen;
}

const spawn = { type: 'spawn', address: 'other:a' };
const letter = { type: 'message', from: 'ann', content: 'Hi.', priority: 'quiet' };

test.for([
  ['an actor', (view) => view.actor('other:a') !== undefined, spawn],
  ['a list', (view) => view.under('#other').length > 0, spawn],
  ['a note', (view) => view.note('flag') === 1, { type: 'keep', key: 'flag', value: 1 }],
  [
    'an inbox',
    (view) => view.inbox('bob').letters.length > 0,
    { type: 'post', inbox: 'bob', letter },
  ],
])('a watcher that read %s is asked again only when that changes', ([, isDue, cause]) => {
  const seen = watching(isDue);
  const { asked } = seen;

  seen.take({ type: 'keep', key: 'unrelated', value: 1 });
  expect([seen.asked, seen.state()]).toEqual([asked, 'waiting']);

  seen.take(cause);
  expect(seen.state()).toBe('done');
});

test('a watcher that read the clock is asked every time', () => {
  const seen = watching((view) => view.clock >= 3);

  seen.take();
  expect(seen.state()).toBe('waiting');
  seen.take();
  expect(seen.state()).toBe('done');
});
