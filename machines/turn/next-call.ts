import type { ModelTraits } from '../shared/model.ts';
import { traitsOf } from '../shared/prices.ts';
import { noteOf, settingsOf } from '../shared/select.ts';
import { byteLength } from '../shared/text.ts';
import type { View } from '../shared/view.ts';
import { mailFor } from './facts.ts';
import type { TurnContext } from './types.ts';

/** Covers what is not counted byte by byte: message framing, and a request for a summary. */
const FRAMING_TOKENS = 2_000;

/** What a turn's next call asks of which model. The limiter reserves for exactly this. */
export function nextCallOf(
  view: View,
  turn: TurnContext,
): { model: string; traits: ModelTraits; mostPrompt: number; maxTokens: number } {
  const settings = settingsOf(view);
  const { model, maxTokens } = turn;

  const known = turn.tokens > 0 ? turn.tokens : (noteOf(view, 'prefix') ?? 0);
  const mail = mailFor(view, turn.agent).reduce((sum, { text }) => sum + byteLength(text), 0);
  const mostPrompt = known + turn.freshBytes + mail + FRAMING_TOKENS;

  return { model, traits: traitsOf(model, settings.prices), mostPrompt, maxTokens };
}
