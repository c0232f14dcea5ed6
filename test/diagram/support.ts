import { and, not, or, setup } from 'xstate';
import { layoutEngine } from '../../scripts/layout-engine.js';
import { draw } from '../../src/diagram/draw.ts';
import { outlineOf } from '../../src/diagram/read-machine.ts';

const yes = () => true;
const nothing = () => {};

/** One of everything that a diagram can show. */
export const sample = setup({
  guards: { isWarm: yes, isDry: yes, isLate: yes, isDone: yes },
  actions: { note: nothing, ring: nothing },
  delays: { patience: 1000 },
}).createMachine({
  id: 'sample',
  description: 'A <sample> & "more".',
  initial: 'waiting',
  on: { PING: { actions: { type: 'note', params: 'ping' } }, QUIT: '.over' },
  states: {
    waiting: {
      description: 'Nothing </title> yet.',
      entry: 'ring',
      after: { patience: 'over' },
      on: {
        GO: [
          { guard: and(['isWarm', or(['isDry', not('isLate')])]), target: 'deciding' },
          { target: 'over' },
        ],
      },
    },
    deciding: { always: { guard: 'isDone', target: 'busy' } },
    busy: {
      type: 'parallel',
      states: {
        hands: { initial: 'empty', states: { empty: { on: { TAKE: 'full' } }, full: {} } },
        feet: { initial: 'still', states: { still: { on: { WALK: 'moving' } }, moving: {} } },
      },
    },
    over: { type: 'final' },
  },
});

export const drawSample = () => draw(outlineOf('sample', sample), layoutEngine);
