import { at } from '../../../machines/shared/addresses.ts';
import type { PauseReason } from '../../../machines/shared/events.ts';
import { send } from '../../../machines/shared/outbox.ts';
import { noteOf, the } from '../../../machines/shared/select.ts';
import type { Settings } from '../../../machines/shared/settings.ts';
import type { View } from '../../../machines/shared/view.ts';
import type { Cause } from '../../kernel/record.ts';
import { FORMAT_VERSION, newRulesSince } from '../../store/migrations/index.ts';

/** The signals with which an owner pauses a run and sets it going again. */

export function pauseFor(reason: PauseReason, message: string): Cause {
  return send(at.run, { type: 'PAUSE', reason, message });
}

export const INTERRUPTION = pauseFor(
  'interrupted',
  'The run was interrupted. Go on with `partitur resume`.',
);

export function resumption(settings: Settings, elapsedMs: number): Cause {
  return send(at.run, { type: 'RESUME', settings, elapsedMs });
}

/** As `resumption`, but it also reopens a finished run, and holds model calls until it has caught up. */
export function continuation(view: View, settings: Settings, elapsedMs: number): Cause {
  const type = the(view, 'run').context.prepared ? 'CONTINUE' : 'RESUME';
  return send(at.run, { type, settings, elapsedMs });
}

/** Nothing, unless an older release briefed this run's agents. */
export function upgrade(view: View): Cause[] {
  const { version = 1 } = noteOf(view, 'rules') ?? {};
  if (version === FORMAT_VERSION) return [];

  return [send(at.run, { type: 'UPGRADED', version: FORMAT_VERSION, ...newRulesSince(version) })];
}
