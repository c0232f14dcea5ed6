import { assertEvent } from 'xstate';
import { at, listed } from '../shared/addresses.ts';
import type { Cost, Reservation } from '../shared/ledger.ts';
import { priceBill } from '../shared/model.ts';
import { type Directive, publish, send } from '../shared/outbox.ts';
import type { TurnContext, TurnEvent } from './types.ts';

/** How a turn pays for the model call that `event` ends. */

function billOf(event: TurnEvent) {
  assertEvent(event, ['REPLIED', 'FAULTED', 'COMPACTED']);
  return event.bill;
}

/** Nobody can say what a call that was lost in a crash cost, so it counts in full. */
function costOf({ usd, tokens }: Reservation, event: TurnEvent): Cost {
  if (event.type === 'LOST') return { usd: 0, unconfirmedUsd: usd, tokens };
  return priceBill(billOf(event), event.facts.traits);
}

export function pay({ reservation, member, model }: TurnContext, event: TurnEvent): Directive[] {
  if (!reservation) return [];

  const cost = costOf(reservation, event);
  const served = event.type === 'REPLIED' || event.type === 'COMPACTED';
  const settlement = send(at.limiter, { type: 'SPENT', reservation, served, ...cost });
  if (event.type === 'LOST') return [settlement];

  const { usage } = billOf(event);
  return [
    settlement,
    publish({ type: 'model_call', from: member, model, usage, cost_usd: cost.usd }),
  ];
}

export function chargeTask(turn: TurnContext, event: TurnEvent): Directive[] {
  const { taskBudgetLeft } = event.facts;
  if (!turn.reservation || taskBudgetLeft === null) return [];

  // An unknown price is never zero, so such a call takes all that is left.
  const { usd, unconfirmedUsd } = costOf(turn.reservation, event);
  const charge = usd === null ? taskBudgetLeft : usd + unconfirmedUsd;

  return [
    send(listed.taskOf(turn.member), { type: 'CHARGE', usd: charge }),
    send(at.turn(turn.agent), { type: 'RECONSIDER' }),
  ];
}
