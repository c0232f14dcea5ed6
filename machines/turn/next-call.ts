import { at, LEAD } from '../shared/addresses.ts';
import { type Effort, type ModelTraits, nearestEffort } from '../shared/model.ts';
import { traitsOf } from '../shared/prices.ts';
import { find, noteOf, settingsOf } from '../shared/select.ts';
import { byteLength } from '../shared/text.ts';
import type { View } from '../shared/view.ts';
import { lifetimeOf } from './cache-lifetime.ts';
import { mailFor } from './mail.ts';
import type { NextCall, TurnContext } from './types.ts';

export const DEFAULT_MAX_TOKENS = 32_000;
/** After a cut reply: as much as the model and its window allow. */
export const LONGEST_REPLY = 1e9;

/** Covers what is not counted byte by byte: message framing, and a request for a summary. */
const FRAMING_TOKENS = 2_000;
export const BYTES_PER_TOKEN = 3;

/** Of what is left of the window. The rest allows for a prompt that is longer than estimated. */
const REPLY_SHARE = 0.5;
const LONG_REPLY_SHARE = 0.9;
/** Of the whole window: what is always asked for, since a full conversation needs a summary. */
const SUMMARY_SHARE = 0.125;
const LONGEST_SUMMARY = 8_000;

/** A new conversation starts no fuller than this, so that it has room to go on. */
const FRESH_SHARE = 0.5;
const LEAST_ROOM_BYTES = 2_000;

function servesTheLead({ member, profile }: TurnContext): boolean {
  return member === LEAD || profile === 'reviewer';
}

export function modelOf(view: View, turn: TurnContext): string {
  const { leadModel, replacedModels = {} } = settingsOf(view);
  if (servesTheLead(turn)) return leadModel;

  return Object.hasOwn(replacedModels, turn.model) ? `${replacedModels[turn.model]}` : turn.model;
}

export function learntTraitsOf(view: View, model: string): ModelTraits {
  return { ...traitsOf(model, settingsOf(view)), ...noteOf(view, 'limits', model) };
}

function effortOf(view: View, turn: TurnContext): Effort | undefined {
  const { effort, leadEffort } = settingsOf(view);
  if (servesTheLead(turn)) return leadEffort;

  const role = find(view, at.teammate(turn.member))?.context.role;
  return (role && noteOf(view, 'role', role)?.effort) || effort;
}

/** What a turn's next call asks of which model. The limiter reserves for exactly this. */
export function nextCallOf(view: View, turn: TurnContext): NextCall {
  const model = modelOf(view, turn);
  const traits = learntTraitsOf(view, model);

  const prefix = noteOf(view, 'prefix') ?? 0;
  const mail = mailFor(view, turn.agent).reduce((sum, { text }) => sum + byteLength(text), 0);
  const uncounted = (turn.tokens > 0 ? 0 : prefix) + turn.freshBytes + mail;
  const prompt = turn.tokens + Math.ceil(uncounted / BYTES_PER_TOKEN);

  const share = turn.maxTokens === LONGEST_REPLY ? LONG_REPLY_SHARE : REPLY_SHARE;
  const forASummary = Math.min(traits.window * SUMMARY_SHARE, LONGEST_SUMMARY);
  const fitting = Math.floor(Math.max(forASummary, (traits.window - prompt) * share));

  return {
    model,
    traits,
    effort: nearestEffort(effortOf(view, turn), traits),
    cacheLifetime: lifetimeOf(turn, traits, view.clock),
    prompt,
    // Another model may count the same text as more tokens.
    mostPrompt: turn.tokens * (model === turn.model ? 1 : 2) + uncounted + FRAMING_TOKENS,
    fixedPrompt: Math.ceil(prefix / BYTES_PER_TOKEN),
    maxTokens: Math.min(turn.maxTokens, traits.maxOutput, fitting),
    room: Math.max(LEAST_ROOM_BYTES, traits.window * FRESH_SHARE * BYTES_PER_TOKEN - prefix),
  };
}
