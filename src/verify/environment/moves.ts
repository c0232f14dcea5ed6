import type { Address } from '../../../machines/shared/addresses.ts';
import { send } from '../../../machines/shared/outbox.ts';
import { questionsOf, runIs } from '../../../machines/shared/select.ts';
import type { PendingEffect } from '../../kernel/record.ts';
import type { Move, Stage, State } from '../state.ts';
import { additions, command, crashes, restart } from './host.ts';
import { modelOutcome, modelTrouble } from './model.ts';
import { type Outcome, ofKind } from './outcome.ts';
import { workspaceOutcome, workspaceTrouble } from './workspace.ts';

/** A run must be able to end without waiting this long, so such a timer counts as a disturbance. */
const LONG_WAIT_MS = 3_600_000;

/** While no host is live, what had started can still end, and nothing else starts. */
function underWay({ world }: State): [Address, PendingEffect][] {
  return [...world.effects].filter(([, { seq }]) => seq <= world.startedUpTo);
}

function arrival(address: Address, seq: number, outcome: Outcome): Move {
  const { label, kind, event, said, changes } = outcome;
  const causes = async () => [{ type: 'outcome' as const, address, seq, event: await event() }];
  return { label, kind, causes, said, changes };
}

/** The clock stands at zero, and any timer may be the next to fire. */
function timeouts({ world, live }: State, long: boolean): Move[] {
  if (!live) return [];

  return [...world.timers]
    .filter(([, { due }]) => due >= LONG_WAIT_MS === long)
    .map(([timer]) => ({
      label: `time is up: ${timer}`,
      causes: () => [{ type: 'timeout', timer }],
    }));
}

/** What happens when all goes well. The user answers and resumes, but never stops the run. */
export function ordinaryMoves(stage: Stage, state: State): Move[] {
  const { world, live, aborted } = state;
  if (runIs(world, 'finished')) return [];

  const arrivals = underWay(state).map(([address, { seq, effect }]) =>
    arrival(
      address,
      seq,
      'maxTokens' in effect
        ? modelOutcome(stage, state, effect, aborted.includes(address))
        : workspaceOutcome(state, address, effect),
    ),
  );

  return [
    ...arrivals,
    ...timeouts(state, false),
    ...questionsOf(world).map((id) => command({ command: 'approve', id })),
    ...(live ? [] : [restart(state)]),
  ];
}

/** All else that the scenario lets happen. */
export function disturbances(stage: Stage, state: State): Move[] {
  const { scenario } = stage;
  const { world, aborted } = state;
  if (runIs(world, 'finished')) return [];

  const arrivals = underWay(state).flatMap(([address, { seq, effect }]) => {
    const outcomes =
      'maxTokens' in effect
        ? modelTrouble(stage, state, effect, aborted.includes(address))
        : ofKind('git', workspaceTrouble(world, effect, scenario.git));
    return outcomes.map((outcome) => arrival(address, seq, outcome));
  });
  const strays = (scenario.strays?.(world) ?? []).map(({ label, to, event }) => ({
    label: `a stray signal: ${label}`,
    causes: () => [send(to, event)],
    said: 'caller' in event ? { by: event.caller.agent, uses: [] } : undefined,
  }));
  const denials = questionsOf(world).map((id) => command({ command: 'deny', id }));

  return [
    ...arrivals,
    ...ofKind('stray', strays),
    ...ofKind('timeout', timeouts(state, true)),
    ...ofKind('denial', denials),
    ...ofKind('command', (scenario.commands?.(world) ?? []).map(command)),
    ...ofKind('command', additions(scenario, world)),
    ...ofKind('crash', scenario.crashes ? crashes(state) : []),
  ];
}
