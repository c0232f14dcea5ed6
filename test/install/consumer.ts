// scripts/try-install.js type-checks this against the installed package. Each expected error
// shows that a type arrived, and did not quietly become `any`.
import Anthropic from '@anthropic-ai/sdk';
import { defineTool, diagrams, type Letter, type Outcome, startRun } from 'partitur';
import { shutdownMachine } from 'partitur/machines';
import { complete, scriptedTeam, startScriptedModel } from 'partitur/testing';
import { createActor } from 'xstate';
import * as z from 'zod';

const double = defineTool({
  name: 'double',
  description: 'Doubles a number.',
  schema: z.object({ value: z.number() }),
  effect: 'query',
  run: ({ value }) => value * 2,
});

const model = await startScriptedModel(scriptedTeam({ tasks: { a: { script: [complete()] } } }));
const client = new Anthropic({ apiKey: 'none', baseURL: model.url });
const run = await startRun({ lead: 'program', tools: [double], client });

run.on('event', (event) => event.type === 'task_result' && event.result.trim());
for await (const letter of run.bus) letter satisfies Letter;
(await run.stop()).outcome satisfies Outcome | null;
(await diagrams()).teammate.svg satisfies string;

const input = { id: 'req_1', teammate: 'alice', by: 'lead', graceMs: 1 };
const request = createActor(shutdownMachine, { input });
request.getSnapshot().matches('forced');

// @ts-expect-error A tool needs an effect class.
defineTool({ name: 'bare', description: '', schema: z.object({}), run: () => '' });
// @ts-expect-error There is no such setting.
await startRun({ config: { budgte: 1 } });
// @ts-expect-error What only the runtime may call is left out of the types.
run.request([]);
// @ts-expect-error There is no such state.
request.getSnapshot().matches('ignored');
// @ts-expect-error A script is a function or a list.
scriptedTeam({ lead: 7 });
