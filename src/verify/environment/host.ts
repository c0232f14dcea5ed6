import { firstDirectives } from '../../../machines/protocol.ts';
import { at, listed, USER } from '../../../machines/shared/addresses.ts';
import { NO_USAGE } from '../../../machines/shared/model.ts';
import { keep } from '../../../machines/shared/outbox.ts';
import { find, runIs, settingsOf, the } from '../../../machines/shared/select.ts';
import type { Settings } from '../../../machines/shared/settings.ts';
import type { View } from '../../../machines/shared/view.ts';
import type { Cause } from '../../kernel/record.ts';
import { lostEffects } from '../../kernel/recovery.ts';
import { World } from '../../kernel/world.ts';
import { type Command, causeOf, INTERRUPTION, resumption } from '../../run/commands.ts';
import { planRequests } from '../../run/requests.ts';
import { DEFAULT_SETTINGS } from '../../run/settings.ts';
import { type Scenario, use } from '../scenario.ts';
import { baseOf, type Move, type State } from '../state.ts';
import { worstCaseOf } from './model.ts';

/** The host and the user: how a run starts, stops, dies and goes on. */

const MODEL = 'abstract';

/** At this price the longest reply costs a dollar. */
const OUTPUT_PRICE = 31.25;

const unmasked = (text: string) => text;

/** Calls are free unless the scenario sets a budget, since only then can their cost matter. */
function settingsFor({ settings }: Scenario): Settings {
  return {
    ...DEFAULT_SETTINGS,
    check: 'test',
    model: MODEL,
    leadModel: MODEL,
    prices: { [MODEL]: { ...NO_USAGE, output: settings?.budget ? OUTPUT_PRICE : 0 } },
    ...settings,
  };
}

export function opening(scenario: Scenario): Move {
  const { tasks, staffedByLead, roles = {} } = scenario;
  const teammates = scenario.teammates.map((member) => ({ ...member, prompt: 'Work.' }));
  const run = { id: scenario.name, branch: `partitur/${scenario.name}`, base: baseOf(scenario) };

  const causes = [
    ...Object.entries(roles).map(([name, tools]) => keep('role', { prompt: '', tools }, name)),
    ...firstDirectives(run, staffedByLead ? 'A goal.' : '', settingsFor(scenario)),
    ...(staffedByLead ? [] : planRequests(new World(), { tasks, teammates }, unmasked)),
  ];
  return { label: 'the run starts', causes: () => causes, said: { by: USER, uses: [] } };
}

export function command(given: Command): Move {
  const { command: name, ...input } = given;

  return {
    label: `the user says ${name} ${JSON.stringify(input)}`,
    causes: () => [causeOf(given, unmasked)],
    said: { by: USER, uses: [use(name, input)] },
  };
}

export function additions({ latecomer }: Scenario, view: View): Move[] {
  if (!latecomer || find(view, listed.named(latecomer.name))) return [];

  const teammates = [{ ...latecomer, prompt: 'Work.' }];
  return [
    {
      label: `the user adds ${latecomer.name}`,
      causes: () => planRequests(view, { teammates }, unmasked),
      said: { by: USER, uses: [] },
    },
  ];
}

/** A host takes the run over. Calls that the last one had started may have cost their worst. */
function takeOver({ world, spent }: State, label: string, causes: Cause[], ref?: string): Move {
  const lost = [...world.effects.values()].map(({ seq, effect }) =>
    'maxTokens' in effect && seq <= world.startedUpTo ? worstCaseOf(world, effect) : 0,
  );

  return {
    label,
    causes: () => [...causes, ...lostEffects(world)],
    changes: {
      live: true,
      spent: lost.reduce((sum, usd) => sum + usd, spent),
      ...(ref && { ref }),
    },
  };
}

function resume(view: View): Cause {
  // The user takes the advice that comes with this pause, which would otherwise come again.
  const isHeld = the(view, 'run').context.pause?.reason === 'sandbox';
  const settings: Settings = isHeld ? { ...settingsOf(view), onAsk: 'wait' } : settingsOf(view);

  return resumption(settings, 0);
}

export function restart(state: State): Move {
  return runIs(state.world, 'closing')
    ? takeOver(state, 'the host starts again to close the run', [])
    : takeOver(state, 'the user resumes', [resume(state.world)]);
}

export function crashes(state: State): Move[] {
  const { world, live, ref } = state;
  if (!live) return [];

  const landing = world.effects.get(at.mergeQueue)?.effect;
  const moved = landing?.kind === 'merge.land' && landing.next !== ref ? landing.next : undefined;

  return [
    takeOver(state, 'crash and resume', [resume(world)]),
    ...(moved ? [takeOver(state, 'the ref moves; crash and resume', [resume(world)], moved)] : []),
    { label: 'the run is interrupted', causes: () => [INTERRUPTION] },
  ];
}
