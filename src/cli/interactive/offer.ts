import { headline, runToOffer, withoutAttachments } from '../../index.ts';
import type { Controls } from './controls.ts';
import type { Session } from './session.ts';

const ANSWERS = { no: 'No, start a new run', yes: 'Yes, continue it' };

/** Asks whether to go on with the latest run. It holds nothing up: a goal can be typed instead. */
export async function offerToContinue(session: Session, controls: Controls): Promise<void> {
  // There may be no run, or one that cannot be read. Neither stands in the way of a new one.
  const status = await runToOffer().catch(() => undefined);
  if (!status) return;

  const { run, goal, outcome, updated } = status;
  const when = updated ? `, ${new Date(updated).toLocaleString()}` : '';
  const body = `${headline(withoutAttachments(goal).text, 200)}\n${run}: ${outcome ?? 'not finished'}${when}`;

  void controls
    .ask('Continue the latest run?', body, Object.values(ANSWERS), 'or type a new goal')
    .then((answer) => answer === ANSWERS.yes && controls.perform(() => session.continue({ run })));
}
