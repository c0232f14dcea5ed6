import { capInvariants } from './caps.ts';
import { controlInvariants } from './control.ts';
import type { Invariant } from './invariant.ts';
import { mailInvariants } from './mail.ts';
import { recoveryInvariants } from './recovery.ts';
import { taskInvariants } from './tasks.ts';
import { teamInvariants } from './team.ts';

export const guarantees: Invariant[] = [
  ...teamInvariants,
  ...mailInvariants,
  ...taskInvariants,
  ...controlInvariants,
  ...capInvariants,
  ...recoveryInvariants,
];
