import { onTestFinished, vi } from 'vitest';
import { createMachine, initialTransition, transition } from 'xstate';
import { getStateNodes } from 'xstate/graph';
import { protocol } from '../../machines/protocol.ts';
import { World } from '../../src/kernel/world.ts';

/** A copy of a machine in which each transition has one more action, which names it. */
function marked({ config, implementations }) {
  const copy = createMachine(config, implementations);

  for (const node of [copy.root, ...getStateNodes(copy.root)]) {
    for (const [event, branches] of [['always', node.always ?? []], ...node.transitions]) {
      branches.forEach((branch, rank) => {
        const params = { from: node.path.join('.'), event, rank };
        branch.actions = [...branch.actions, { type: 'took', params }];
      });
    }
  }
  return copy;
}

/**
 * Says by record which transitions XState took in this process, and owes nothing to the kernel's
 * account: each event is also given to a marked copy, through XState's public functions.
 */
export function witnessTransitions() {
  const bySeq = new Map();
  const pending = [];

  for (const [chart, { machine }] of Object.entries(protocol.charts)) {
    const copy = marked(machine);
    const { transition: react, getInitialSnapshot: begin } = machine;

    function note([, actions]) {
      const taken = actions.filter(({ type }) => type === 'took').map(({ params }) => params);
      if (taken.length > 0) pending.push({ chart, taken });
    }

    vi.spyOn(machine, 'transition').mockImplementation((snapshot, event, scope) => {
      const { value, context } = snapshot;
      note(transition(copy, copy.resolveState({ value, context }), event));
      return react(snapshot, event, scope);
    });
    vi.spyOn(machine, 'getInitialSnapshot').mockImplementation((scope, input) => {
      note(initialTransition(copy, input));
      return begin(scope, input);
    });
  }

  // The host applies a record as soon as it has stepped.
  const { apply } = World.prototype;
  vi.spyOn(World.prototype, 'apply').mockImplementation(function (record) {
    if (!bySeq.has(record.seq)) bySeq.set(record.seq, pending.splice(0));
    apply.call(this, record);
  });

  onTestFinished(() => void vi.restoreAllMocks());
  return bySeq;
}
