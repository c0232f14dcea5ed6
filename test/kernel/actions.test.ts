import { expect, test } from 'vitest';
import * as xstate from 'xstate';
import { assign } from '../../machines/shared/assign.ts';
import { outbox } from '../../machines/shared/outbox.ts';

const XSTATES_OWN = {
  assign: xstate.assign,
  outbox: (decide) =>
    xstate.enqueueActions((args, params) => {
      for (const directive of [decide(args, params)].flat()) args.enqueue.emit(directive);
    }),
};

function counter({ assign, outbox }) {
  const actions = {
    add: assign({ count: ({ context }, by) => context.count + by, isUsed: true }),
    double: assign(({ context }) => ({ count: context.count * 2 })),
    tell: outbox(({ context }, to) => ({ type: 'send', to, count: context.count })),
    tellTwo: outbox(({ event }) => ['a', 'b'].map((to) => ({ type: 'send', to, on: event.type }))),
  };
  const go = [{ type: 'add', params: 2 }, { type: 'tell', params: 'c' }, 'double'];

  return xstate.setup({ actions }).createMachine({
    context: { count: 1, isUsed: false },
    initial: 'idle',
    states: {
      idle: { on: { GO: { target: 'busy', actions: go } } },
      busy: { tags: 'moving', entry: ['tellTwo', { type: 'tell', params: 'd' }] },
    },
  });
}

function inAnActor(machine) {
  const actor = xstate.createActor(machine).start();
  const emitted = [];
  actor.on('*', (event) => emitted.push(event));
  actor.send({ type: 'GO' });

  const { value, context, tags } = actor.getSnapshot();
  return { value, context, tags, emitted };
}

function purely(machine) {
  const [first] = xstate.initialTransition(machine);
  const [next, actions] = xstate.transition(machine, first, { type: 'GO' });
  return [first.context, next.context, actions.map(({ type, params }) => ({ type, params }))];
}

test.for([inAnActor, purely])(
  "the charts' assign and outbox do what XState's own do: %o",
  (run) => {
    expect(run(counter({ assign, outbox }))).toEqual(run(counter(XSTATES_OWN)));
    expect(JSON.stringify(run(counter({ assign, outbox })))).toContain('"to":"d","count":6');
  },
);
