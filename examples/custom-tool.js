// Gives the team a tool of this program's. Run it in a git repository, with a key set.
import { defineTool, exitCodeOf, startRun } from 'partitur';
import * as z from 'zod';

const TICKETS = new Map([[7, 'Add a LICENSE file with the MIT licence.']]);

const readTicket = defineTool({
  name: 'read_ticket',
  description: 'Returns the text of a ticket in our tracker.',
  schema: z.object({ number: z.int() }),
  effect: 'query',
  run: ({ number }) => TICKETS.get(number) ?? `There is no ticket ${number}.`,
});

// Others will see this, so it waits for the plan gate and needs a rule or a person's permission.
const closeTicket = defineTool({
  name: 'close_ticket',
  description: 'Closes a ticket. Call it once the work is written.',
  schema: z.object({ number: z.int(), comment: z.string() }),
  effect: 'command',
  run({ number, comment }, { agent }) {
    if (!TICKETS.delete(number)) throw new Error(`There is no open ticket ${number}.`);

    console.log(`${agent} closed ticket ${number}: ${comment}`);
    return { closed: number };
  },
});

const run = await startRun({
  goal: 'Do what ticket 7 asks, and close it.',
  tools: [readTicket, closeTicket],
  config: { team: 1, budget: 2, allow: ['Tool(close_ticket)'] },
});

const status = await run.ended;
console.log(`${status.outcome ?? status.pause?.message}: ${status.branch}`);
process.exitCode = exitCodeOf(status);
