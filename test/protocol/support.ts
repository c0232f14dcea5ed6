import { join } from 'node:path';
import { tempDir, writeFiles } from '../support/repo.ts';

export const ASK_ALWAYS = `
  import { approvalMachine, withChart } from 'partitur/machines';
  const guards = { isCoveredInAdvance: () => false };
  export default withChart('approval', approvalMachine.provide({ guards }));
`;

/** A task waits in a new state for an effect, whose handler is `run`. */
export const scanning = (run = "() => ({ type: 'SCANNED' })", state = 'scanning') => `
  import * as m from 'partitur/machines';
  const committing = { on: { COMMITTED: { target: '${state}', actions: m.withEvent('noteCommit') } } };
  const ${state} = { description: '<b>Scans.</b>', entry: 'scan', on: { SCANNED: 'queued' } };
  const scan = m.outbox(({ context }) => m.start({ kind: 'scan', commit: context.commit }));
  const task = m.extendMachine(
    m.taskMachine,
    { states: { integrating: { states: { committing, ${state} } } } },
    { actions: { scan } },
  );
  export default m.withEffect('scan', { run: ${run}, samples: [{ type: 'SCANNED' }] }, m.withChart('task', task));
`;

/** In a folder with no packages, as beside a Partitur that is installed globally. */
export function protocolFile(source, more = {}, folder = tempDir()) {
  writeFiles(folder, { 'protocol.mjs': source, ...more });
  return join(folder, 'protocol.mjs');
}
