import { expect, test } from 'vitest';
import { and, assign, createMachine, fromPromise, log, sendTo, spawnChild } from 'xstate';
import {
  extendMachine,
  mergeQueueMachine,
  outbox,
  protocol,
  shutdownMachine,
  start,
  withChart,
} from '../../machines/index.ts';
import { compile } from '../../src/kernel/step.ts';

function flawsWith(pending, implementations) {
  const machine = extendMachine(shutdownMachine, { states: { pending } }, implementations);
  try {
    compile(withChart('shutdown', machine));
  } catch (error) {
    expect(error.code).toBe('INVALID_PROTOCOL');
    return error.message;
  }
}

test.each([
  [{ invoke: { src: fromPromise(async () => {}) } }, ': `invoke` would not outlive a crash'],
  [{ entry: () => {} }, ', on entry: an inline action is a plain function'],
  [{ exit: log('Left.') }, ', on exit: an inline action is `log`'],
  [{ entry: spawnChild(createMachine({})) }, ', on entry: an inline action is `spawnChild`'],
  [
    { on: { PING: { actions: sendTo('other', { type: 'PONG' }) } } },
    ', on PING: an inline action is `sendTo`',
  ],
  [{ on: { PING: { actions: { type: 'pong' } } } }, ', on PING: the action "pong" is not defined'],
  [
    { always: { guard: and(['mayBeRejected', 'isLate']), target: 'forced' } },
    ', in `always`: the guard "isLate" is not defined',
  ],
  [{ after: { soon: 'forced' } }, ': the delay "soon" is not defined'],
  [
    { on: { RESPOND: { guard: 'approves', target: 'approved' } } },
    ', on RESPOND: the guard "approves" takes params. Name it as `withEvent(\'approves\')`',
  ],
  [
    { on: { RESPOND: { actions: 'acknowledge' } } },
    ', on RESPOND: the action "acknowledge" takes params',
  ],
  [{ initial: 'a', states: { a: {}, last: { type: 'history' } } }, '.last: history is not stored'],
])('what the kernel cannot honour is refused with its place: %#', (pending, message) => {
  expect(flawsWith(pending)).toContain(`The chart "shutdown", state pending${message}`);
});

test('a plain function in place of a named action is refused wherever it is used', () => {
  expect(flawsWith({}, { actions: { dismiss: () => {} } }).match(/state \w+/g)).toEqual([
    'state approved',
    'state forced',
  ]);
});

test('extending a machine replaces what it does on an event, and keeps the rest', () => {
  const changes = { states: { pending: { on: { CONSENT: { actions: 'ask' } } } } };
  const { pending } = extendMachine(shutdownMachine, changes).config.states;

  expect(pending).toEqual({
    ...shutdownMachine.config.states.pending,
    on: { ...shutdownMachine.config.states.pending.on, CONSENT: { actions: 'ask' } },
  });
  expect(protocol.charts.shutdown.machine.config.states.pending.on.CONSENT).toBe('approved');
});

test("extending a machine adds to a state's tags and actions", () => {
  const changes = { states: { merging: { entry: 'count' } }, tags: 'a' };

  const { config } = extendMachine(extendMachine(mergeQueueMachine, changes), { tags: 'b' });

  expect([config.states.merging.entry, config.tags]).toEqual([
    ['merge', 'count'],
    ['a', 'b'],
  ]);
});

test.each([
  ['a Map in context', assign({ last: () => ({ seen: new Map() }) }), '"last" could not be stored'],
  ['undefined in context', assign({ last: undefined }), '"last" could not be stored'],
  ['two effects', outbox(() => [start({ kind: 'a' }), start({ kind: 'b' })]), 'two effects'],
])('%s would not survive a resume, and fails at once', (_, actions, message) => {
  const machine = createMachine({ id: 'own', context: { last: null }, on: { GO: { actions } } });
  const { own } = compile(withChart('own', machine)).charts;

  expect(() => own.react(own.begin().snapshot, { type: 'GO' })).toThrow(message);
});
