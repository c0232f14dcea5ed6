import { LEAD } from '../shared/addresses.ts';
import { type ModelTraits, ratesOf, writeRateOf } from '../shared/model.ts';
import type { Signal } from '../shared/signals.ts';
import { waitsAfter } from './cache-lifetime.ts';
import { BYTES_PER_TOKEN } from './next-call.ts';
import type { NextCall, Resending, TurnContext } from './types.ts';
import { promptOf } from './window.ts';

export const NOTHING_RESENT: Resending = { rate: 0, paid: 0, first: 0, last: 0, isAtABreak: false };

/** A summary loses detail, so no conversation shorter than this is compacted for its cost. */
const LEAST_IN_A_TURN = 160_000;
const LEAST_AT_A_BREAK = 80_000;

export function withBill(turn: TurnContext, reply: Signal<'REPLIED'>, traits: ModelTraits) {
  const { resending, waits } = turn;
  const prompt = promptOf(reply) || Math.ceil((reply.promptBytes ?? 0) / BYTES_PER_TOKEN);
  if (prompt === 0) return { resending, waits };

  const isFirst = turn.tokens === 0 || resending.last === 0;
  const resent = isFirst ? 0 : Math.min(resending.last, prompt);

  const { usage } = reply.bill;
  const rates = ratesOf(traits, prompt);
  const missRate = usage.cacheWrite > 0 ? writeRateOf(rates, waits.lifetime) : rates.input;
  const missed = isFirst ? 0 : Math.max(0, 1 - usage.cacheRead / resent);
  const rate = rates.cacheRead + missed * (missRate - rates.cacheRead);

  return {
    resending: {
      rate: Math.round((resending.rate + rate) * 1e6) / 1e6,
      paid: isFirst ? 0 : Math.round(resending.paid + resent * rate),
      first: isFirst ? prompt : resending.first,
      last: prompt,
      isAtABreak: reply.calls.length === 0 && !reply.continues,
    },
    waits: waitsAfter(waits, { prompt, added: prompt - Math.max(resent, usage.cacheRead) }, traits),
  };
}

/** A conversation that began near a size, or past it, first gets room to do some work. */
export function hasOutgrown({ tokens, resending }: TurnContext, next: NextCall, size: number) {
  return tokens > 0 && next.prompt > Math.max(size, resending.first + size / 2);
}

/** Whether a long history has cost more to send again than all of it would cost to read anew. */
export function hasPaidForItself(turn: TurnContext, next: NextCall): boolean {
  const { paid, isAtABreak } = turn.resending;
  const least = turn.agent === LEAD && isAtABreak ? LEAST_AT_A_BREAK : LEAST_IN_A_TURN;
  if (!hasOutgrown(turn, next, least)) return false;

  return paid > next.prompt * writeRateOf(ratesOf(next.traits, next.prompt), next.cacheLifetime);
}
