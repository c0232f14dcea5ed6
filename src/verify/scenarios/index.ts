import type { Scenario } from '../scenario.ts';
import { batch } from './batch.ts';
import { host, permission, plan, shutdown } from './control.ts';
import { catchUp, undo } from './follow-up.ts';
import { models } from './models.ts';
import { agent, signIn } from './programs.ts';
import { claim, mail } from './team.ts';
import { conflicts, crash, merge, ratchet, reviewed, verdict } from './work.ts';

export const scenarios: Scenario[] = [
  claim,
  mail,
  plan,
  shutdown,
  permission,
  host,
  merge,
  conflicts,
  verdict,
  ratchet,
  reviewed,
  batch,
  crash,
  catchUp,
  undo,
  models,
  agent,
  signIn,
];
