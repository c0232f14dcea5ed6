import type { Effect } from '../../../machines/shared/effects.ts';
import { type Fault, NO_USAGE } from '../../../machines/shared/model.ts';
import { settingsOf } from '../../../machines/shared/select.ts';
import type { Signal } from '../../../machines/shared/signals.ts';
import type { View } from '../../../machines/shared/view.ts';
import { Toolbox } from '../../tools/toolbox.ts';
import type { Use } from '../scenario.ts';
import type { Stage, State } from '../state.ts';
import { type Outcome, ofKind } from './outcome.ts';
import { sensibleResponse } from './sensible.ts';
import { verdictOn } from './workspace.ts';

export type ModelEffect = Effect<'model.call' | 'model.summarise'>;

const FREE = { usage: NO_USAGE };
const toolbox = new Toolbox();
const parsed = new Map<string, Promise<Signal>>();

/** Only output is priced here, so that the dearest outcome of a call is easy to state. */
export function worstCaseOf(view: View, { model, maxTokens }: ModelEffect): number {
  return (maxTokens * (settingsOf(view).prices[model]?.output ?? 0)) / 1e6;
}

/** A call's id starts with its tool's name, so that a result shows what it answers. */
export function toolOf(callId: string): string {
  return callId.slice(0, callId.indexOf(':'));
}

async function parse({ agent, profile }: ModelEffect, uses: Use[], mark: string): Promise<Signal> {
  const content = uses.map((use, position) => ({
    type: 'tool_use',
    id: `${use.name}:${position}${mark}`,
    ...use,
  }));

  const isAllowed = async (operation: object) =>
    'command' in operation && verdictOn(String(operation.command)).verdict === 'allow';
  const calls = await Promise.all(
    content.map((use) => toolbox.parse(use, profile, { agent, isAllowed })),
  );
  return { type: 'REPLIED', content, text: 'Some prose.', calls, continues: false, bill: FREE };
}

function respond(
  { canonical }: Stage,
  { world }: State,
  effect: ModelEffect,
  uses: Use[],
): Outcome {
  const calls = uses.map(({ name, input }) => `${name} ${JSON.stringify(input)}`).join(', ');
  const label =
    uses.length > 0 ? `${effect.agent} calls ${calls}` : `${effect.agent} ends its turn`;

  const event = () => {
    if (!canonical) return parse(effect, uses, `:${world.seq}`);

    const key = effect.profile + label;
    const signal = parsed.get(key) ?? parse(effect, uses, '');
    parsed.set(key, signal);
    return signal;
  };
  return { label, event, said: { by: effect.agent, uses } };
}

function fail({ agent }: ModelEffect, kind: Fault['kind']): Outcome {
  return {
    label: `${agent}'s model call fails: ${kind}`,
    event: () => ({ type: 'FAULTED', fault: { kind, message: `A fault: ${kind}.` }, bill: FREE }),
  };
}

/** A stream that breaks at its very end, with all of its output to pay for. */
function breakLate({ world, spent }: State, effect: ModelEffect): Outcome {
  const bill = { usage: NO_USAGE, unconfirmed: { ...NO_USAGE, output: effect.maxTokens } };

  return {
    label: `${effect.agent}'s model call breaks after its longest reply`,
    event: () => ({ type: 'FAULTED', fault: { kind: 'transient', message: 'Cut.' }, bill }),
    changes: { spent: spent + worstCaseOf(world, effect) },
  };
}

function succeed(stage: Stage, state: State, effect: ModelEffect): Outcome {
  if (effect.kind === 'model.call') {
    return respond(stage, state, effect, sensibleResponse(stage.scenario, effect, state.world));
  }

  return {
    label: `${effect.agent}'s conversation is summarised`,
    event: () => ({ type: 'COMPACTED', text: 'A summary.', summarised: true, bill: FREE }),
  };
}

export function modelOutcome(stage: Stage, state: State, effect: ModelEffect, isCut: boolean) {
  return isCut ? fail(effect, 'aborted') : succeed(stage, state, effect);
}

export function modelTrouble(stage: Stage, state: State, effect: ModelEffect, isCut: boolean) {
  const { mischief, faults = [] } = stage.scenario;
  const responses = effect.kind === 'model.call' ? mischief?.(effect.agent, state.world) : [];

  const misbehaviour = (responses ?? []).map((uses) => respond(stage, state, effect, uses));
  const failures = [
    ...faults.map((kind) => fail(effect, kind)),
    ...(worstCaseOf(state.world, effect) > 0 ? [breakLate(state, effect)] : []),
  ];

  return [
    // The reply can win the race against the abort.
    ...ofKind('late reply', isCut ? [succeed(stage, state, effect)] : []),
    ...ofKind(`misbehaving ${effect.profile === 'lead' ? 'Lead' : 'agent'}`, misbehaviour),
    ...ofKind('fault', failures),
  ];
}
