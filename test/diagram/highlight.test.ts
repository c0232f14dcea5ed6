import { expect, test } from 'vitest';
import { createActor } from 'xstate';
import { protocol } from '../../machines/protocol.ts';
import { chartOf } from '../../machines/shared/addresses.ts';
import { pathOf } from '../../machines/shared/view.ts';
import { highlight } from '../../src/diagram/highlight.ts';
import { outlineOf } from '../../src/diagram/read-machine.ts';
import { complete, write } from '../../src/testing/index.ts';
import { stage } from '../support/team.ts';
import { sample } from './support.ts';

const outline = outlineOf('sample', sample);
const outlineFor = (name) => outlineOf(name, protocol.charts[name].machine);

function pathAfter(...events) {
  const actor = createActor(sample).start();
  for (const type of events) actor.send({ type });
  return pathOf(actor.getSnapshot().value);
}

test('a move through an always transition lights both edges, and every region that it enters', () => {
  const { states, edges } = highlight(outline, ['a', 'GO', pathAfter('GO')]);

  expect(states.sort()).toEqual([
    'busy',
    'busy.feet',
    'busy.feet.still',
    'busy.hands',
    'busy.hands.empty',
  ]);
  expect(edges).toEqual([
    { from: 'waiting', to: 'deciding', event: 'GO' },
    { from: 'deciding', to: 'busy', event: 'always' },
  ]);
});

test('a move in one region lights no edge in the other', () => {
  const { edges } = highlight(outline, ['a', 'WALK', pathAfter('GO', 'WALK')], pathAfter('GO'));
  expect(edges).toEqual([{ from: 'busy.feet.still', to: 'busy.feet.moving', event: 'WALK' }]);
});

test('an inner transition is lit, and not the outer one that it hides', () => {
  const { edges } = highlight(outlineFor('turn'), ['a', 'STOP', 'resting'], 'acting.running');
  expect(edges).toEqual([{ from: 'acting', to: 'resting', event: 'STOP' }]);
});

test('every move of a real run lights an edge with its event, and states of its chart', async () => {
  const script = [[write('a.txt', 'a\n'), complete()]];
  const team = await stage({
    members: ['alice'],
    tasks: { a: { script }, b: { blocked_by: ['a'] } },
  });
  await team.run({ team: 1 });

  const moves = [];
  for await (const commits of (await team.open()).commits()) {
    moves.push(...commits.flatMap((commit) => commit.moves ?? []));
  }
  expect(moves.length).toBeGreaterThan(50);

  const paths = new Map();
  for (const move of moves) {
    const [address, event, path] = move;
    const chart = outlineFor(chartOf(address));
    const { states, edges } = highlight(chart, move, paths.get(address));
    paths.set(address, path);

    expect(
      edges.map((edge) => edge.event),
      move.join(' '),
    ).toContain(event);
    expect(chart.states.map((state) => state.path)).toEqual(expect.arrayContaining(states));
  }
});
