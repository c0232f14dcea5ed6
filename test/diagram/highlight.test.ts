import { expect, test } from 'vitest';
import { createActor, createMachine } from 'xstate';
import { protocol } from '../../machines/protocol.ts';
import { pathOf } from '../../machines/shared/view.ts';
import { highlight } from '../../src/diagram/highlight.ts';
import { outlineOf } from '../../src/diagram/read-machine.ts';
import { compileChart } from '../../src/kernel/chart.ts';
import { sample } from './support.ts';

const outline = outlineOf('sample', sample);
const outlineFor = (name) => outlineOf(name, protocol.charts[name].machine);

function pathAfter(...events) {
  const actor = createActor(sample).start();
  for (const type of events) actor.send({ type });
  return pathOf(actor.getSnapshot().value);
}

test('with no route, a move through an always transition lights both edges, and every region that it enters', () => {
  const { states, edges } = highlight(outline, ['a', 'GO', pathAfter('GO')]);

  expect(states.sort()).toEqual([
    'busy',
    'busy.feet',
    'busy.feet.still',
    'busy.hands',
    'busy.hands.empty',
  ]);
  expect(edges).toMatchObject([
    { from: 'waiting', to: 'deciding', event: 'GO' },
    { from: 'deciding', to: 'busy', event: 'always' },
  ]);
});

test('a move in one region lights no edge in the other', () => {
  const { edges } = highlight(outline, ['a', 'WALK', pathAfter('GO', 'WALK')], pathAfter('GO'));
  expect(edges).toMatchObject([{ from: 'busy.feet.still', to: 'busy.feet.moving', event: 'WALK' }]);
});

test('an inner transition is lit, and not the outer one that it hides', () => {
  const { edges } = highlight(outlineFor('turn'), ['a', 'STOP', 'resting'], 'acting.running');
  expect(edges).toMatchObject([{ from: 'acting', to: 'resting', event: 'STOP' }]);
});

test('a route names its transitions while the chart keeps them, and is then a guess', () => {
  const chartWith = (GO) =>
    createMachine(
      { initial: 'a', states: { a: { on: { GO } }, b: {} } },
      { guards: { no: () => false, yes: () => true, other: () => true } },
    );
  const [no, yes, other] = ['no', 'yes', 'other'].map((guard) => ({ guard, target: 'b' }));

  const chart = compileChart('own', { machine: chartWith([no, yes]) });
  const { route } = chart.react(chart.begin().snapshot, { type: 'GO' });

  function litUnder(...branches) {
    const later = outlineOf('own', chartWith(branches));
    const { edges, isGuess } = highlight(later, ['own', 'GO', 'b', route], 'a');
    return [
      isGuess,
      ...edges.map(({ id }) => later.transitions.find((one) => one.id === id).guard),
    ];
  }

  expect(litUnder(no, yes)).toEqual([false, 'yes']);
  expect(litUnder(no, other, yes)).toEqual([false, 'yes']);
  expect(litUnder(no, other)).toEqual([true, 'no', 'other']);
});

test('of what two regions chose, a route has only what XState carried out', () => {
  const region = (on) => ({ initial: 'one', states: { one: { on }, two: {} } });
  const machine = createMachine({
    id: 'own',
    initial: 'both',
    states: {
      both: {
        type: 'parallel',
        states: {
          left: region({ STEP: 'two', LEAVE: '#own.out', CLASH: 'two' }),
          right: region({ STEP: 'two', LEAVE: 'two', CLASH: '#own.out' }),
        },
      },
      out: {},
    },
  });
  const chart = compileChart('own', { machine });

  function takenOn(type) {
    const { value, route } = chart.react(chart.begin().snapshot, { type });
    const { edges } = highlight(outlineOf('own', machine), ['own', type, pathOf(value), route]);
    return [pathOf(value), ...edges.map(({ to }) => to)];
  }

  expect(takenOn('STEP')).toEqual([
    'both.left.two,both.right.two',
    'both.left.two',
    'both.right.two',
  ]);
  expect(takenOn('LEAVE')).toEqual(['out', 'out']);
  expect(takenOn('CLASH')).toEqual(['both.left.two,both.right.one', 'both.left.two']);
});

test('no two transitions of a built-in chart share an id', () => {
  for (const name of Object.keys(protocol.charts)) {
    const ids = outlineFor(name).transitions.map(({ id }) => id);
    expect(new Set(ids).size, name).toBe(ids.length);
  }
});
