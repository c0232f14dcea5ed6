import { type Address, at } from '../shared/addresses.ts';
import { agentNameOf } from '../shared/agents.ts';

/** A teammate that is an agent program has another chart for its turn. */
export function turnOf({ name, model }: { name: string; model: string }): Address {
  return agentNameOf(model) === null ? at.turn(name) : at.agentTurn(name);
}
