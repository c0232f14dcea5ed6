import { firstDirectives, ownSingletons } from '../../../machines/protocol.ts';
import { at, LEAD, USER } from '../../../machines/shared/addresses.ts';
import type { ProtocolDefinition } from '../../../machines/shared/definition.ts';
import { keep, send } from '../../../machines/shared/outbox.ts';
import { settingsOf } from '../../../machines/shared/select.ts';
import type { View } from '../../../machines/shared/view.ts';
import { keepBatchFiles } from '../../../machines/task/own-file.ts';
import type { Cause } from '../../kernel/record.ts';
import { type Command, causeOf } from '../../run/commands.ts';
import { planRequests } from '../../run/requests.ts';
import { continuation, resumption, upgrade } from '../../run/session/lifecycle.ts';
import { FORMAT_VERSION } from '../../store/migrations/index.ts';
import { use } from './calls.ts';
import type { Additions, Continue, Restart, Start } from './choice.ts';
import { callsInFlight, worstCaseOf } from './model.ts';
import type { State, Stimulus } from './state.ts';

/** The host and the user: how a run starts, is steered, dies and goes on. */

type Meaning = Omit<Stimulus, 'choice'>;

const unmasked = (text: string) => text;

function requestsFor(view: View, { tasks, teammates = [] }: Partial<Additions>): Cause[] {
  const briefed = teammates.map((member) => ({ prompt: 'Work.', ...member }));
  return planRequests(view, { tasks, teammates: briefed }, unmasked);
}

export function start(definition: ProtocolDefinition, view: View, choice: Start): Meaning {
  const { goal, base, settings, roles = {} } = choice;

  return {
    label: 'the run starts',
    causes: () => [
      keep('rules', { version: FORMAT_VERSION, lead: '', teammate: '' }),
      ...Object.entries(roles).map(([name, tools]) => keep('role', { prompt: '', tools }, name)),
      ...keepBatchFiles(choice.files),
      ...firstDirectives({ id: 'run', branch: 'partitur/run', base }, goal, settings, definition),
      ...requestsFor(view, choice),
    ],
    said: { by: USER, uses: [] },
    changes: { ref: base },
  };
}

export function command(given: Command): Meaning {
  const { command: name, ...input } = given;

  return {
    label: `the user says ${name} ${JSON.stringify(input)}`,
    causes: () => [causeOf(given, unmasked)],
    said: { by: USER, uses: [use(name, input)] },
  };
}

export function add(view: View, additions: Additions): Meaning {
  const { tasks, teammates } = additions;
  const names = [...tasks.map(({ id }) => `task ${id}`), ...teammates.map(({ name }) => name)];

  return {
    label: `the user adds ${names.join(', ')}`,
    causes: () => requestsFor(view, additions),
    said: { by: USER, uses: [] },
  };
}

/** A new host starts. Calls that the last one had started may have cost their worst. */
export function takeOver({ world, spent }: State): NonNullable<Stimulus['changes']> {
  const lost = callsInFlight(world).map((call) =>
    call.seq <= world.startedUpTo ? worstCaseOf(world, call) : 0,
  );
  return { live: true, spent: lost.reduce((sum, usd) => sum + usd, spent) };
}

export function restart(
  definition: ProtocolDefinition,
  state: State,
  { settings = {}, ref, rebuilt }: Restart,
): Meaning {
  const { world, live } = state;
  const deed = live ? 'crash and resume' : 'the user resumes';
  const flags = Object.keys(settings).length > 0 ? ` with ${JSON.stringify(settings)}` : '';

  return {
    label:
      (ref ? 'the ref moves; ' : '') + deed + flags + (rebuilt ? `; ${rebuilt} is rebuilt` : ''),
    causes: () => [
      ...ownSingletons(definition, world),
      ...upgrade(world),
      resumption(flags ? { ...settingsOf(world), ...settings } : settingsOf(world), world.clock),
      ...(rebuilt ? [send(at.task(rebuilt), { type: 'REBUILT' })] : []),
    ],
    changes: { ...takeOver(state), ref },
  };
}

export function reopen(
  definition: ProtocolDefinition,
  state: State,
  { text, settings }: Continue,
): Meaning {
  const { world } = state;
  const commands: Command[] = [{ command: 'sync' }];
  if (text) commands.push({ command: 'send', to: LEAD, text });

  return {
    label: `the user continues${text ? ' with a request' : ''}${settings ? ` with ${JSON.stringify(settings)}` : ''}`,
    causes: () => [
      ...ownSingletons(definition, world),
      ...upgrade(world),
      continuation(
        world,
        settings ? { ...settingsOf(world), ...settings } : settingsOf(world),
        world.clock,
      ),
      ...commands.map((one) => causeOf(one, unmasked)),
    ],
    said: { by: USER, uses: commands.map(({ command: name, ...input }) => use(name, input)) },
    changes: takeOver(state),
  };
}
