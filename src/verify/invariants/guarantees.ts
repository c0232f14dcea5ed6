import type { ProtocolDefinition } from '../../../machines/shared/definition.ts';
import { whyUndefined } from '../surroundings/effects.ts';
import { batchInvariants } from './batch.ts';
import { capInvariants } from './caps.ts';
import { conflictInvariants } from './conflicts.ts';
import { controlInvariants } from './control.ts';
import { followUpInvariants } from './follow-up.ts';
import { anyOf, type Invariant } from './invariant.ts';
import { mailInvariants } from './mail.ts';
import { providerInvariants } from './models.ts';
import { programInvariants } from './programs.ts';
import { recoveryInvariants } from './recovery.ts';
import { taskInvariants } from './tasks.ts';
import { teamInvariants } from './team.ts';
import { verdictInvariants } from './verdict.ts';

const guarantees: Invariant[] = [
  ...teamInvariants,
  ...mailInvariants,
  ...taskInvariants,
  ...conflictInvariants,
  ...verdictInvariants,
  ...batchInvariants,
  ...controlInvariants,
  ...capInvariants,
  ...providerInvariants,
  ...recoveryInvariants,
  ...followUpInvariants,
  ...programInvariants,
];

/** All that a run of this protocol is held to, with the user's own invariants last. */
export function guaranteesOf(definition: ProtocolDefinition, own: Invariant[] = []): Invariant[] {
  const effectsAreDefined: Invariant = {
    name: 'every effect has a definition',
    state: ({ world }) =>
      anyOf(world.effects, ([address, { effect }]) => whyUndefined(definition, address, effect)),
  };
  return [effectsAreDefined, ...guarantees, ...own];
}
