import { expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { mermaidOf } from '../../src/diagram/mermaid.ts';
import { outlineOf } from '../../src/diagram/read-machine.ts';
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

test('an inline guard is refused, since a diagram could not name it', () => {
  const machine = createMachine({ on: { GO: { guard: () => true } } });
  expect(() => outlineOf('inline', machine)).toThrow(/Name it in setup/);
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
