import { describe, expect, test } from 'vitest';
import { assign } from 'xstate';
import { protocol } from '../../machines/protocol.ts';
import {
  answer,
  keep,
  outbox,
  publish,
  send,
  start,
  startOnce,
} from '../../machines/shared/outbox.ts';
import { verify, withChart } from '../../src/testing/index.ts';

/** Faults that no forced guard causes, so that these invariants too are seen to fail. */

const nothing = outbox(() => []);
const never = () => false;

const forgeSender = outbox(({ event }) => [
  send('lead', { type: 'MAIL', draft: { type: 'message', from: 'user', content: event.content } }),
  answer(event.caller, {}),
]);

const readWithoutTaking = outbox(({ context: { agent }, event }) =>
  event.facts.mail.map(({ letter, text }) => ({
    type: 'record',
    agent,
    entry: { kind: 'mail', id: letter.id, text },
  })),
);

const callRepeatably = outbox(({ context: { agent, profile, model }, event }) =>
  start({ kind: 'model.call', agent, profile, model, maxTokens: event.facts.next.maxTokens }),
);

const grantAnything = ({ event }) => event.facts.next !== null;

const forgetLostCalls = assign({
  ledger: ({ context: { ledger }, event }) => ({
    ...ledger,
    inFlight: ledger.inFlight - 1,
    reserved: ledger.reserved - event.reservation.usd,
  }),
});

const waitForNothing = assign({ blockedBy: ['missing'] });

const claimSuccess = outbox(() => publish({ type: 'run_finished', outcome: 'done' }));

const restartAtOnce = outbox(({ context: { agent } }) => ({
  type: 'record',
  agent,
  entry: { kind: 'restart', text: 'A summary.' },
}));

const forwardMore = outbox(({ context: { request, maxTokens } }) =>
  startOnce({ kind: 'agent.forward', request, maxTokens: maxTokens + 1 }),
);

const dropAllTexts = outbox(({ context }) => keep('unheard', [], context.member));

const answerTwice = outbox((_, { call }) =>
  [1, 2].map(() => send('outside', { type: 'ANSWER', call, text: '', isError: true })),
);

const faults = [
  ['guarantee 4: a message bears', 'mail', 'team', { actions: { deliver: forgeSender } }],
  ['guarantee 5: mail enters', 'mail', 'turn', { actions: { readMail: readWithoutTaking } }],
  [
    'guarantee 7: no teammate idles',
    'mail',
    'board',
    { guards: { aTaskFitsAnIdleTeammate: never } },
  ],
  [
    'guarantee 8: prerequisites',
    'claim',
    'task',
    { actions: { addPrerequisites: waitForNothing } },
  ],
  ['guarantees 9 and 10', 'shutdown', 'turn', { actions: { cancelCalls: nothing } }],
  ['guarantee 11: a landing starts', 'merge', 'merge-queue', { actions: { advanceTip: nothing } }],
  ['one task at a time', 'conflicts', 'task', { actions: { keepConflicts: nothing } }],
  ['waits only for one', 'conflicts', 'board', { guards: { aWaitIsOver: never } }],
  ['waits only for one', 'conflicts', 'task', { delays: { timeToResolve: Infinity } }],
  ['guarantee 12: a task in progress', 'shutdown', 'teammate', { actions: { leaveTask: nothing } }],
  ['guarantee 16: a shutdown has', 'shutdown', 'shutdown', { delays: { grace: Infinity } }],
  ['guarantee 18: spend', 'crash', 'limiter', { guards: { worstCaseFits: grantAnything } }],
  ['guarantee 19: no write', 'crash', 'turn', { actions: { callModel: callRepeatably } }],
  ['guarantee 19: the ledger', 'crash', 'limiter', { actions: { settle: forgetLostCalls } }],
  ['guarantee 22', 'merge', 'run', { actions: { announceOutcome: claimSuccess } }],
  ['guarantee 30', 'mail', 'turn', { actions: { keepSummary: restartAtOnce } }],
  ['can write only', 'agent', 'agent-turn', { guards: { lostTheRightToWrite: never } }],
  ['has ended before its work', 'agent', 'agent-turn', { guards: { changesItsPlace: never } }],
  ['within its turns', 'sign-in', 'agent-turn', { guards: { turnsAreUsedUp: never } }],
  ['only as reserved', 'agent', 'metered-call', { actions: { forward: forwardMore } }],
  ['never past its prompt', 'agent', 'metered-call', { actions: { abortCall: nothing } }],
  ['guarantee 19: the ledger knows', 'agent', 'metered-call', { actions: { pay: nothing } }],
  ['guarantee 21', 'agent', 'agent-turn', { actions: { showUnknownOutcomes: nothing } }],
  ['calls is answered', 'agent', 'agent-turn', { actions: { dispatch: nothing } }],
  ['answered once', 'agent', 'agent-turn', { actions: { tellWhyRefused: answerTwice } }],
  ['gets a permission only', 'agent', 'call', { guards: { rulesAllow: () => true } }],
  ['are kept until', 'agent', 'agent-turn', { actions: { dropHeardTexts: dropAllTexts } }],
  ['the run can always end', 'plan', 'plan-gate', { actions: { deliverDecision: nothing } }],
];

describe('a broken chart violates', () => {
  test.for(faults)('%s', async ([invariant, scenario, chart, change]) => {
    const broken = withChart(chart, protocol.charts[chart].machine.provide(change));
    const { violations } = await verify({ protocol: broken, scenarios: [scenario] });

    expect(violations.map((found) => found.invariant)).toEqual([
      expect.stringContaining(invariant),
    ]);
  });
});
