import { describe, expect, test } from 'vitest';
import { assign, createMachine, emit } from 'xstate';
import { extendMachine, taskMachine, withChart, withEvent } from '../../machines/index.ts';
import { choices, verify } from '../../src/testing/index.ts';

const { task, teammate } = choices;

const small = {
  name: 'small',
  description: 'stray signals',
  disturbances: 1,
  tasks: [task('a')],
  teammates: [teammate('ann')],
};
const poking = (to) => ({
  ...small,
  strays: () => [{ label: 'a poke', to, event: { type: 'POKE' } }],
});

async function brokenBy(protocol, scenario, state) {
  const invariants = [{ name: 'mine', state: ({ world }) => state(world) && 'Reached.' }];
  const { violations } = await verify({ protocol, scenarios: [scenario], invariants });
  return violations.map(({ invariant }) => invariant);
}

function withProbe(config, more = {}) {
  const machine = createMachine({ id: 'probe', ...config });
  return withChart('probe', { machine, singleton: true, ...more });
}

describe('the search tells states apart by', () => {
  const count = assign({ pokes: ({ context }) => context.pokes + 1 });

  test('the context of an added chart, whatever its states are called', async () => {
    const protocol = withProbe({
      context: { id: 'one', pokes: 0 },
      initial: 'approved',
      states: { approved: { on: { POKE: { actions: count } } } },
    });
    const isPoked = (world) => world.actor('probe').context.pokes === 1;

    expect(await brokenBy(protocol, poking('probe'), isPoked)).toEqual(['mine']);
  });

  test('a field that is added to a task that has ended', async () => {
    const completed = { type: 'atomic', on: { POKE: { actions: assign({ isPoked: true }) } } };
    const protocol = withChart('task', extendMachine(taskMachine, { states: { completed } }));
    const isPoked = (world) => world.actor('task:a').context.isPoked;

    expect(await brokenBy(protocol, poking('task:a'), isPoked)).toEqual(['mine']);
  });

  test('an added note', async () => {
    const keep = emit({ type: 'keep', key: 'poked', value: true });
    const protocol = withProbe({ on: { POKE: { actions: keep } } });
    const isPoked = (world) => world.note('poked');

    expect(await brokenBy(protocol, poking('probe'), isPoked)).toEqual(['mine']);
  });

  test.for([
    ['a bare value', (isDone) => isDone, (facts) => facts],
    ['a fact that may be absent', (isDone) => (isDone ? { done: 1 } : {}), (f) => 'done' in f],
  ])('facts that are %s', async ([, select, read]) => {
    const guard = ({ event }) => read(event.facts);
    const protocol = withProbe(
      {
        initial: 'open',
        states: { open: { on: { SETTLED: { guard, target: 'shut' } } }, shut: {} },
      },
      { facts: (view) => select(view.under('#task.completed').length > 0) },
    );
    const isShut = (world) => world.actor('probe').value === 'shut';

    expect(await brokenBy(protocol, small, isShut)).toEqual(['mine']);
  });
});

test('a task keeps its owner in a state that a protocol adds', async () => {
  const cooling = { tags: 'moving', after: { 10: 'integrating' } };
  const on = {
    COMPLETE: {
      target: '#task.cooling',
      actions: [withEvent('takeSubmission'), withEvent('keepResult')],
    },
  };
  const machine = extendMachine(taskMachine, {
    states: { cooling, in_progress: { states: { working: { on } } } },
  });
  const report = await verify({ protocol: withChart('task', machine), scenarios: [small] });

  expect(report).toMatchObject({ complete: true, violations: [] });
});
