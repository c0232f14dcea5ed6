import { at } from '../../../machines/shared/addresses.ts';
import { the } from '../../../machines/shared/select.ts';
import { callsInFlight, isModelEffect } from '../surroundings/model.ts';
import { isProgramEffect } from '../surroundings/program.ts';
import { anyOf, type Invariant } from './invariant.ts';
import { changesSomething } from './observe.ts';

/** The ledger rounds each sum. */
const ROUNDING_USD = 1e-6;

export const recoveryInvariants: Invariant[] = [
  {
    name: 'guarantee 19: no write, command or model call that had started runs again',
    step({ before, move, after }) {
      if (!move.changes?.live) return false;

      return anyOf(before.world.effects, ([address, pending]) => {
        const { seq, effect } = pending;
        const isOnce =
          isModelEffect(effect) ||
          isProgramEffect(effect) ||
          (effect.kind === 'tool.run' && changesSomething(effect.name));
        const isKept = after.world.effects.get(address) === pending;

        const hadStarted = seq <= before.world.startedUpTo;
        return isOnce && hadStarted && isKept && `The ${effect.kind} of ${address} runs twice.`;
      });
    },
  },

  {
    name: 'guarantee 19: the ledger knows every call in flight, and all that was spent',
    state({ world, spent }) {
      const { ledger } = the(world, 'limiter').context;
      const calls = callsInFlight(world);

      if (ledger.inFlight !== calls.length) {
        return `The ledger has ${ledger.inFlight} calls in flight, and there are ${calls.length}.`;
      }
      const forgotten = spent - ledger.spent - ledger.unconfirmed;
      return forgotten > ROUNDING_USD && `The ledger forgot some of $${spent}.`;
    },
  },

  {
    name: 'guarantee 21: each tool call has exactly one result before the next request',
    step({ before, commit }) {
      const open = new Set(before.unanswered);

      return anyOf(commit.entries, ({ agent, entry }) => {
        if (entry.kind === 'reply') {
          for (const block of entry.content) if ('id' in block) open.add(`${agent} ${block.id}`);
        }

        const isSpare = entry.kind === 'result' && !open.delete(`${agent} ${entry.call}`);
        return isSpare && `${agent} got a result for ${entry.call}, which was not open.`;
      });
    },

    state: ({ world, unanswered, programs }) =>
      anyOf(unanswered, (call) => {
        const agent = call.slice(0, call.indexOf(' '));
        if (world.actor(at.agentTurn(agent))) {
          return !programs[agent] && `A prompt ended with no result for ${call}.`;
        }
        return (
          world.effects.has(at.turn(agent)) && `A request went out with no result for ${call}.`
        );
      }),
  },

  {
    name: 'guarantee 30: a conversation gives way only to one that got a reply, or with its task',
    step({ commit: { entries = [], moves = [] } }) {
      return anyOf(entries, ({ agent, entry }) => {
        // A fault that ends the turn also ends the task, and only then does a teammate start over.
        const isLost =
          entry.kind === 'restart' &&
          moves.some(
            ([actor, event, path]) =>
              actor === at.turn(agent) &&
              ['COMPACTED', 'FAULTED'].includes(event) &&
              path !== 'resting',
          );
        return isLost && `${agent}'s conversation was replaced before the new one had worked.`;
      });
    },
  },
];
