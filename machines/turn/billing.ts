import { assertEvent } from 'xstate';
import { at, listed } from '../shared/addresses.ts';
import type { Cost, Reservation } from '../shared/ledger.ts';
import { type ModelTraits, priceBill } from '../shared/model.ts';
import { type Directive, publish, send } from '../shared/outbox.ts';
import type { Signal } from '../shared/signals.ts';

/** How the model call that `event` ends is paid for. */

interface Payer {
  reservation: Reservation | null;
  member: string;
  model: string;
}

type Ending = Signal & { facts: { traits: ModelTraits; taskBudgetLeft: number | null } };

function billOf(event: Ending) {
  assertEvent(event, ['REPLIED', 'FAULTED', 'COMPACTED', 'FORWARDED']);
  return event.bill;
}

/** Nobody can say what a call that was lost in a crash cost, so it counts in full. */
function costOf({ usd, tokens }: Reservation, event: Ending): Cost {
  if (event.type === 'LOST') return { usd: 0, unconfirmedUsd: usd, tokens };
  return priceBill(billOf(event), event.facts.traits);
}

export function pay({ reservation, member, model }: Payer, event: Ending): Directive[] {
  if (!reservation) return [];

  const cost = costOf(reservation, event);
  const served = event.type !== 'LOST' && !('fault' in event && event.fault);
  const settlement = send(at.limiter, { type: 'SPENT', reservation, served, ...cost });
  if (event.type === 'LOST') return [settlement];

  const { usage } = billOf(event);
  return [
    settlement,
    publish({ type: 'model_call', from: member, model, usage, cost_usd: cost.usd }),
  ];
}

export function chargeTask({ reservation, member }: Payer, event: Ending): Directive[] {
  const { taskBudgetLeft } = event.facts;
  if (!reservation || taskBudgetLeft === null) return [];

  // An unknown price is never zero, so such a call takes all that is left.
  const { usd, unconfirmedUsd } = costOf(reservation, event);
  const charge = usd === null ? taskBudgetLeft : usd + unconfirmedUsd;

  return [send(listed.taskOf(member), { type: 'CHARGE', usd: charge })];
}
