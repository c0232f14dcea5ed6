import type { Address } from '../../../machines/shared/addresses.ts';
import type { Effect } from '../../../machines/shared/effects.ts';
import {
  type Bill,
  type Fault,
  NO_USAGE,
  US_ONLY_PREMIUM,
} from '../../../machines/shared/model.ts';
import { providerOf } from '../../../machines/shared/model-ids.ts';
import { traitsOf } from '../../../machines/shared/prices.ts';
import { find, settingsOf } from '../../../machines/shared/select.ts';
import type { Signal, ToolCall } from '../../../machines/shared/signals.ts';
import type { View } from '../../../machines/shared/view.ts';
import type { World } from '../../kernel/world.ts';
import { submitReview } from '../../tools/review.ts';
import { Toolbox } from '../../tools/toolbox.ts';
import type { End, Use } from './choice.ts';
import type { EffectResult, State } from './state.ts';
import { verdictOn } from './workspace.ts';

/** The provider, in the abstract. A reply's tool calls go through the real toolbox. */

export type ModelEffect = Effect<'model.call' | 'model.summarise'>;

export const FREE: Bill = { usage: NO_USAGE };
const NEARLY_A_WINDOW: Bill = { usage: { ...NO_USAGE, cacheRead: 900_000 } };
const A_SMALL_PART: Bill = { usage: { ...NO_USAGE, input: 4_096 } };
const LONG_AND_UNCACHED: Bill = { usage: { ...NO_USAGE, input: 100_000 } };
const SUMMARY = { summary: 'A summary.', room: 1_000, bytes: 10 };

/** What sets these replies apart from an ordinary one. */
const ODD_REPLIES: Partial<Record<NonNullable<End['as']>, Partial<Signal<'REPLIED'>>>> = {
  unfinished: { continues: true },
  'filling the window': { bill: NEARLY_A_WINDOW },
  'nothing new': { lastStep: 'repeated' },
  'to a cut prompt': { bill: A_SMALL_PART, leastAdded: 10_000 },
  'to a long prompt': { bill: LONG_AND_UNCACHED },
};

/** With no limits at all, a window would be guessed, and no conversation would be compacted. */
const OVERFLOWS: Partial<Record<NonNullable<End['as']>, Partial<Fault>>> = {
  overflow: { kind: 'overflow', limits: {} },
  'past a smaller window': { kind: 'overflow', limits: { window: 32_768 } },
};

/** There are no files here, so a review can have no findings. */
export const SUBMIT_REVIEW = submitReview(async () => null);

const toolbox = new Toolbox([SUBMIT_REVIEW]);
const parsed = new Map<string, ToolCall | Promise<ToolCall>>();

export function isModelEffect(effect: Effect): effect is ModelEffect {
  return effect.kind === 'model.call' || effect.kind === 'model.summarise';
}

export interface PaidCall {
  model: string;
  maxTokens: number;
}

/** The call to a provider that an effect makes, for an agent or for an agent program. */
export function paidCallOf(view: View, address: Address, effect: Effect): PaidCall | undefined {
  if (effect.kind !== 'agent.forward') return isModelEffect(effect) ? effect : undefined;

  const model = find<'metered-call'>(view, address)?.context.model ?? '';
  return { model, maxTokens: effect.maxTokens };
}

export function callsInFlight(world: World): (PaidCall & { seq: number })[] {
  return [...world.effects].flatMap(([address, { effect, seq }]) => {
    const call = paidCallOf(world, address, effect);
    return call ? { model: call.model, maxTokens: call.maxTokens, seq } : [];
  });
}

/** Only output is priced here, so that the most that a call can cost is easy to state. */
export function worstCaseOf(view: View, { model, maxTokens }: PaidCall): number {
  const listed = (maxTokens * (traitsOf(model, settingsOf(view)).price?.output ?? 0)) / 1e6;
  return listed * premiumOf(model);
}

/** The account turns out to require US-only inference. */
function premiumOf(model: string): number {
  return providerOf(model) === 'anthropic' ? US_ONLY_PREMIUM : 1;
}

/** The bill of a call that broke after its longest reply. */
export function dearestBill({ model, maxTokens }: PaidCall): Bill {
  return { ...FREE, unconfirmed: { ...NO_USAGE, output: maxTokens }, premium: premiumOf(model) };
}

/** A call's id starts with its tool's name, so that a result shows what it answers. */
export function callId(tool: string, place: string): string {
  return `${tool}@${place}`;
}

/** Undefined for an id that a real provider made. */
export function toolOf(id: string): string | undefined {
  const end = id.indexOf('@');
  return end < 0 ? undefined : id.slice(0, end);
}

async function isAllowed(operation: object): Promise<boolean> {
  return 'command' in operation && verdictOn(String(operation.command)).verdict === 'allow';
}

/** `text` is the call in words. Each distinct call is parsed once, and is at hand from then on. */
export function parse(
  { agent, profile }: Pick<ModelEffect, 'agent' | 'profile'>,
  use: Use,
  text: string,
) {
  const key = `${agent} ${profile} ${text}`;
  const known = parsed.get(key);
  if (known) return known;

  const parsing = toolbox.parse({ ...use, id: '' }, profile, { agent, isAllowed }).then((call) => {
    parsed.set(key, call);
    return call;
  });
  parsed.set(key, parsing);
  return parsing;
}

function reply(effect: ModelEffect, { as, calls: uses = [] }: End, mark: string): EffectResult {
  const texts = uses.map(({ name, input }) => `${name} ${JSON.stringify(input)}`);
  const calls = uses.map((use, position) => parse(effect, use, texts[position] as string));
  const content = uses.map(({ name, input, id }, position) => ({
    type: 'tool_use',
    id: id ?? callId(name, position + mark),
    name,
    input,
  }));

  const replied = (ready: ToolCall[]): Signal => ({
    type: 'REPLIED',
    content,
    text: 'Some prose.',
    calls: content.map(({ id }, position) => ({ ...(ready[position] as ToolCall), id })),
    continues: false,
    bill: FREE,
    ...('isShortened' in effect && { restart: { text: SUMMARY.summary, summarised: true } }),
    ...(as && ODD_REPLIES[as]),
  });
  const isReady = !calls.some((call) => call instanceof Promise);
  const deed = uses.length > 0 ? `calls ${texts.join(', ')}` : 'ends its turn';

  return {
    label: as ? `${effect.agent}'s reply is ${as}` : `${effect.agent} ${deed}`,
    event: isReady ? replied(calls as ToolCall[]) : Promise.all(calls).then(replied),
    said: { by: effect.agent, uses },
  };
}

/** A stream that breaks at its very end, with all of its output to pay for. */
function breakLate({ world, spent }: State, effect: ModelEffect): EffectResult {
  const bill = dearestBill(effect);

  return {
    label: `${effect.agent}'s model call breaks after its longest reply`,
    event: { type: 'FAULTED', fault: { kind: 'transient', message: 'Cut.' }, bill },
    changes: { spent: spent + worstCaseOf(world, effect) },
  };
}

/** `mark` is added to the ids of the calls that have none of their own. */
export function modelResult(state: State, effect: ModelEffect, end: End, mark: string) {
  const { as, retryAfterMs } = end;
  if (as === 'broken at its end') return breakLate(state, effect);

  if (as && !ODD_REPLIES[as]) {
    const cause = OVERFLOWS[as] ?? { kind: as };
    const fault = { ...cause, message: `A fault: ${as}.`, retryAfterMs } as Fault;
    const event: Signal = { type: 'FAULTED', fault, bill: FREE };
    return { label: `${effect.agent}'s model call fails: ${as}`, event };
  }
  if (effect.kind === 'model.call') return reply(effect, end, mark);

  const event: Signal = { type: 'COMPACTED', ...SUMMARY, bill: FREE };
  return { label: `${effect.agent}'s conversation is summarised`, event };
}
