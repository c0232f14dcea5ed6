import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { and, assign, createMachine, stateIn } from 'xstate';
import { protocol } from '../../machines/protocol.ts';
import { withEvent } from '../../machines/shared/with-event.ts';
import { mermaidOf } from '../../src/diagram/mermaid.ts';
import { outlineOf } from '../../src/diagram/read-machine.ts';
import { UNNAMED } from '../../src/kernel/transitions.ts';
import { sample } from './support.ts';

const outline = outlineOf('sample', sample);
const on = (event) => outline.transitions.filter((one) => one.event === event);

test('guards are named, also inside and, or and not, in the order that they are tried', () => {
  expect(on('GO').map(({ guard, to }) => [guard, to])).toEqual([
    ['isWarm and (isDry or not isLate)', 'deciding'],
    ['else', 'over'],
  ]);
});

test("a timer has XState's event type and its delay's name, and adds no entry action", () => {
  expect(on('xstate.after.patience.sample.waiting')).toMatchObject([{ delay: 'patience' }]);
  expect(outline.states.find(({ path }) => path === 'waiting').entry).toEqual(['ring']);
});

test('a transition with no target keeps its actions and their parameters', () => {
  expect(on('PING')).toMatchObject([{ from: '', to: undefined, actions: ['note(ping)'] }]);
});

test('a constant is shown beside an action that also takes its event', () => {
  const machine = createMachine({
    on: { GO: { guard: withEvent('isLate'), actions: withEvent('refuse', 'late') } },
  });

  expect(outlineOf('typed', machine).transitions).toMatchObject([
    { guard: 'isLate', actions: ['refuse(late)'] },
  ]);
});

test('an inline guard or action is drawn with a placeholder', () => {
  const machine = createMachine({
    entry: assign({}),
    on: { GO: { guard: and([() => true, stateIn('away')]), actions: () => {} } },
  });
  const { states, transitions } = outlineOf('inline', machine);

  expect(states[0].entry).toEqual(['(inline)']);
  expect(transitions).toMatchObject([{ guard: '(inline) and (inline)', actions: ['(inline)'] }]);
});

test('every guard and action of the built-in charts has a name', () => {
  for (const [name, { machine }] of Object.entries(protocol.charts)) {
    expect(JSON.stringify(outlineOf(name, machine))).not.toContain(UNNAMED);
  }
});

test('and, or and not are recognised in a machine from another copy of XState', () => {
  const other = createRequire(import.meta.url)('../../node_modules/xstate/dist/xstate.umd.min.js');
  const guard = other.and(['isWarm', other.or(['isDry', other.not('isLate')])]);
  const { transitions } = outlineOf('other', other.createMachine({ on: { GO: { guard } } }));

  expect(guard.check).not.toBe(and([]).check);
  expect(transitions).toMatchObject([{ guard: 'isWarm and (isDry or not isLate)' }]);
});

test('Mermaid shows regions, initial and final states, timers and what holds in any state', () => {
  const lines = mermaidOf(outline)
    .split('\n')
    .map((line) => line.trim());

  expect(lines[0]).toBe('stateDiagram-v2');
  expect(lines).toEqual(
    expect.arrayContaining([
      '--',
      '[*] --> busy__feet__still',
      'over --> [*]',
      'waiting --> over : GO [else]<br>after patience',
      'chart__any : PING / note(ping)',
      'chart__any --> over : QUIT',
    ]),
  );
});
