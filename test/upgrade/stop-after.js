// Runs the recovery scenario under a release, and dies in place of writing one record more.
import { readFileSync } from 'node:fs';

const { library, config, last } = JSON.parse(readFileSync(0, 'utf8'));
const { startRun } = await import(library);

const stringify = JSON.stringify;
JSON.stringify = (value, ...rest) => {
  if (value?.seq > last && 'clock' in value) process.kill(process.pid, 'SIGKILL');
  return stringify(value, ...rest);
};

const run = await startRun({ goal: 'Build it.', config, attended: true });
const approve = () => {
  for (const { id, state, reviewer } of run.status().approvals) {
    if (state === 'pending' && reviewer === 'user') run.approve(id).catch(() => {});
  }
};

run.on('commit', approve);
await run.ended;
