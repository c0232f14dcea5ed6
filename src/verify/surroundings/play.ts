import { at, LEAD } from '../../../machines/shared/addresses.ts';
import { send } from '../../../machines/shared/outbox.ts';
import type { Signal } from '../../../machines/shared/signals.ts';
import type { Cause } from '../../kernel/record.ts';
import { lostEffects } from '../../kernel/recovery.ts';
import { step } from '../../kernel/step.ts';
import { ask } from '../../run/requests.ts';
import { INTERRUPTION } from '../../run/session/lifecycle.ts';
import { FORMAT_VERSION } from '../../store/migrations/index.ts';
import type { Choice, End } from './choice.ts';
import { resultOf } from './effects.ts';
import { add, command, reopen, restart, start, takeOver } from './host.ts';
import { act } from './program.ts';
import {
  type State,
  type Stimulus,
  type Surroundings,
  type Transition,
  transitionOf,
} from './state.ts';

/** The one place where a choice becomes the kernel's causes, whoever made the choice. */

const NEW_RULES = { version: FORMAT_VERSION, lead: 'A rule.', teammate: 'A rule.' };

function arrival(surroundings: Surroundings, state: State, end: End): Stimulus {
  const { address } = end;
  const pending = state.world.effects.get(address);
  if (!pending) throw new Error(`${end.effect} is not under way.`);

  const { label, event, said, changes } = resultOf(surroundings, state, pending.effect, end);
  const report = (event: Signal): Cause[] => [
    { type: 'outcome', address, seq: pending.seq, event },
  ];
  const causes = () => (event instanceof Promise ? event.then(report) : report(event));
  return { choice: end, label, causes, said, changes };
}

export function stimulusOf(surroundings: Surroundings, state: State, choice: Choice): Stimulus {
  const { definition } = surroundings;
  const plain = (label: string, ...causes: Cause[]) => ({ choice, label, causes: () => causes });

  switch (choice.type) {
    case 'end':
      return arrival(surroundings, state, choice);
    case 'program':
      return { choice, ...act(surroundings, state, choice) };
    case 'start':
      return { choice, ...start(definition, state.world, choice) };
    case 'user':
      return { choice, ...command(choice.command) };
    case 'add':
      return { choice, ...add(state.world, choice) };
    case 'restart':
      return { choice, ...restart(definition, state, choice) };
    case 'continue':
      return { choice, ...reopen(definition, state, choice) };
    case 'close':
      return { ...plain('the host starts again to close the run'), changes: takeOver(state) };
    case 'wait':
      return plain(`time is up: ${choice.timer}`, { type: 'timeout', timer: choice.timer });
    case 'interrupt':
      return plain('the run is interrupted', INTERRUPTION);
    case 'receive':
      return plain('the program reads its mail', ask(at.lead, { type: 'READ_MAIL' }, LEAD));
    case 'refuse host':
      return plain(
        'set-up is kept from a host',
        send(at.run, { type: 'HOST_REFUSED', host: 'example.com' }),
      );
    case 'upgrade':
      return plain('a newer release takes over', send(at.run, { type: 'UPGRADED', ...NEW_RULES }));
    case 'stray': {
      const event = choice.event as Signal;
      const said = 'caller' in event ? { by: event.caller.agent, uses: [] } : undefined;
      return { ...plain(`a stray signal: ${choice.label}`, send(choice.to, event)), said };
    }
  }
}

/** Steps as a host would, with the production `step`. `causes` are those of the stimulus. */
export function playCauses(
  { protocol }: Surroundings,
  before: State,
  stimulus: Stimulus,
  causes: Cause[],
): Transition {
  const { world } = before;
  const { choice, changes } = stimulus;

  const result = step(protocol, world, {
    causes: changes?.live ? [...causes, ...lostEffects(world)] : causes,
    time: 0,
    clock: world.clock + (choice.type === 'wait' ? choice.ms : 0),
    live: changes?.live ?? before.live,
  });
  return transitionOf(before, stimulus, result);
}

export async function play(surroundings: Surroundings, before: State, choice: Choice) {
  const stimulus = stimulusOf(surroundings, before, choice);
  return playCauses(surroundings, before, stimulus, await stimulus.causes());
}
