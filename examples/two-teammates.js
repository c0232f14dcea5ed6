// A program leads two teammates, with no Lead model. Run it in a git repository, with a key set.
import { exitCodeOf, startRun } from 'partitur';

const run = await startRun({ lead: 'program', config: { budget: 2 } });

await run.teammates.spawn({
  name: 'alice',
  role: 'writer',
  prompt: 'Write CONTRIBUTING.md. First ask the lead who it is for.',
});
await run.teammates.spawn({
  name: 'bob',
  role: 'reviewer',
  read_only: true,
  prompt: 'Read README.md, and report what a newcomer would miss.',
});

for await (const letter of run.bus) {
  console.log(`${letter.type} from ${letter.from}: ${letter.content}`);

  if (letter.type === 'message') await run.bus.send(letter.from, 'First-time contributors.');

  const isOver = run.status().tasks.every(({ state }) => ['completed', 'failed'].includes(state));
  if (isOver && run.bus.peek().length === 0) break;
}

const status = await run.stop();
console.log(`${status.outcome}: ${status.branch}`);
process.exitCode = exitCodeOf(status);
