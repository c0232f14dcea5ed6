import { at, USER } from '../../../machines/shared/addresses.ts';
import { agentProgramOf } from '../../../machines/shared/agents.ts';
import { providerOf } from '../../../machines/shared/model-ids.ts';
import { namedModels, traitsOf } from '../../../machines/shared/prices.ts';
import { all, settingsOf, the } from '../../../machines/shared/select.ts';
import type { World } from '../../kernel/world.ts';
import { callsInFlight } from '../surroundings/model.ts';
import { anyOf, type Invariant } from './invariant.ts';

function modelCalls(world: World) {
  return callsInFlight(world).map((call) => ({ ...call, provider: providerOf(call.model) }));
}

export const providerInvariants: Invariant[] = [
  {
    name: 'guarantee 18: a provider that throttles gets no call, and then one at a time',
    step({ commit, after: { world } }) {
      const { throttles } = the(world, 'limiter').context;
      const calls = modelCalls(world);

      return anyOf(calls, ({ provider, seq }) => {
        const throttle = throttles[provider];
        if (!throttle || seq !== commit.seq) return false;
        if (throttle.holdMs > 0) return `${provider} is called while it is on hold.`;

        const out = calls.filter((call) => call.provider === provider).length;
        return out > 1 && `${out} calls are out while ${provider} is throttled.`;
      });
    },
  },

  {
    name: "guarantee 29: under the user's budget, every call has a price",
    step({ commit, after: { world } }) {
      const settings = settingsOf(world);

      return anyOf(
        settings.budgetIsSet ? modelCalls(world) : [],
        ({ model, seq }) =>
          seq === commit.seq && !traitsOf(model, settings).price && `${model} is called.`,
      );
    },
  },

  {
    name: "guarantee 29: the Lead proposes only priced models of the user's providers",
    step({ before, after: { world } }) {
      return anyOf(all(world, 'approval'), ({ context: { id, caller, scope } }) => {
        const isNew = !before.world.actor(at.approval(id));
        if (!isNew || caller.agent === USER || scope.kind !== 'team') return false;

        const settings = settingsOf(world);
        const providers = namedModels(settings).map(providerOf);
        return anyOf(scope.members, ({ model }) => {
          if (!model || model === settings.model || agentProgramOf(model, settings)) return false;
          const isFit = traitsOf(model, settings).price && providers.includes(providerOf(model));
          return !isFit && `${id} names ${model}.`;
        });
      });
    },
  },
];
