import type { Prefix } from './model-ids.ts';

/** A model call's worst case, held against the caps until the call settles. */
export interface Reservation {
  usd: number;
  tokens: number;
  team: string | null;
  /** Absent for the Messages API. */
  provider?: Prefix;
}

/** What a model call came to. `usd` is null for a model with no known price. */
export interface Cost {
  usd: number | null;
  unconfirmedUsd: number;

  tokens: number;
}

/** What a run has spent, and what its calls in flight may yet spend. */
export interface Ledger {
  inFlight: number;
  /** Dollars that the provider reported. */
  spent: number;
  /** Dollars that lost and broken calls may have cost. They count against the cap. */
  unconfirmed: number;
  reserved: number;
  /** Tokens used and reserved. */
  tokens: number;
  /** Dollars used and reserved, by the approval that the team came from. */
  teams: Record<string, number>;
  /** Whether a model with no known price was called, which makes the cost unknown. */
  unpriced: boolean;
}

export interface Caps {
  budget: number;
  teamBudget: number | null;
  tokens: number | null;
}

export const NEW_LEDGER: Ledger = {
  inFlight: 0,
  spent: 0,
  unconfirmed: 0,
  reserved: 0,
  tokens: 0,
  teams: {},
  unpriced: false,
};

/** Rounds away the drift of adding and subtracting fractions. */
function dollars(amount: number): number {
  return Math.round(amount * 1e9) / 1e9;
}

function charge(teams: Ledger['teams'], team: string | null, usd: number): Ledger['teams'] {
  return team === null ? teams : { ...teams, [team]: dollars((teams[team] ?? 0) + usd) };
}

/** The first cap that this call could break. */
export function overrunOf(ledger: Ledger, { usd, tokens, team }: Reservation, caps: Caps) {
  const teamSpend = team === null ? 0 : (ledger.teams[team] ?? 0);

  if (ledger.spent + ledger.unconfirmed + ledger.reserved + usd > caps.budget) return 'budget';
  if (caps.teamBudget !== null && teamSpend + usd > caps.teamBudget) return 'team_budget';
  if (caps.tokens !== null && ledger.tokens + tokens > caps.tokens) return 'tokens';
  return null;
}

export function reserve(ledger: Ledger, { usd, tokens, team }: Reservation): Ledger {
  return {
    ...ledger,
    inFlight: ledger.inFlight + 1,
    reserved: dollars(ledger.reserved + usd),
    tokens: ledger.tokens + tokens,
    teams: charge(ledger.teams, team, usd),
  };
}

export function settle(ledger: Ledger, bill: Cost & { reservation: Reservation }): Ledger {
  const { reservation, unconfirmedUsd } = bill;
  const usd = bill.usd ?? 0;

  return {
    inFlight: ledger.inFlight - 1,
    spent: dollars(ledger.spent + usd),
    unconfirmed: dollars(ledger.unconfirmed + unconfirmedUsd),
    reserved: dollars(ledger.reserved - reservation.usd),
    tokens: ledger.tokens - reservation.tokens + bill.tokens,
    teams: charge(ledger.teams, reservation.team, usd + unconfirmedUsd - reservation.usd),
    unpriced: ledger.unpriced || (bill.usd === null && bill.tokens > 0),
  };
}

/** The run's cost so far; null if it is unknown. */
export function costSoFar(ledger: Ledger): number | null {
  return ledger.unpriced ? null : ledger.spent;
}
