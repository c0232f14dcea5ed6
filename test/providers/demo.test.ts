import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DEMO_GOAL, DEMO_SETTINGS } from '../../src/demo/script.ts';
import { listen, MODELS, variablesFor } from '../model/providers.ts';
import { AWS, inChunks } from '../model/wires.ts';
import { startDemoMock } from '../support/aimock.ts';
import { createRepo } from '../support/repo.ts';
import { command } from '../support/team.ts';

/**
 * Claude in a cloud gets aimock's Messages route. It has none for Vertex, and its stream for
 * Bedrock lacks the wrapping that AWS's SDK reads.
 */
function asCloud(url: string) {
  return listen(async (request, response) => {
    const sent = JSON.parse(Buffer.concat(await request.toArray()).toString());
    const body = JSON.stringify({ ...sent, model: 'claude', stream: true });
    const events = await (await fetch(`${url}/v1/messages`, { method: 'POST', body })).text();

    if (!request.url.startsWith('/model/')) {
      return response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events);
    }
    const chunks = events.match(/(?<=^data: ).*/gm).map((event) => inChunks(JSON.parse(event)));
    response.writeHead(200, { 'content-type': AWS }).end(Buffer.concat(chunks));
  });
}

test.for(Object.keys(MODELS).slice(1))(
  "the demo's job finishes on %s, with no key of Anthropic's",
  async (model) => {
    const { url } = await startDemoMock();
    const variables = await variablesFor(
      /^(vertex|bedrock):.*claude/.test(model) ? await asCloud(url) : url,
    );

    const repo = createRepo(null);
    cpSync('fixtures/demo/project', repo.root, { recursive: true });
    repo.commit({ 'partitur.json': JSON.stringify({ ...DEMO_SETTINGS, maxWait: '1s' }) });

    const env = { ...repo.env, ...variables, ANTHROPIC_API_KEY: '' };
    const args = ['run', DEMO_GOAL, '--model', model, '--trust', '--json'];
    const run = command(args, { cwd: repo.root, env });
    const { code, stderr } = await run.ended;

    expect(run.events().at(-1)).toMatchObject({ outcome: 'done', verified: true });
    expect({ code, stderr }).toEqual({ code: 0, stderr: expect.not.stringMatching(/warning:/i) });
    expect(run.events('task_result')).toHaveLength(6);
    expect(new Set(run.events('model_call').map((call) => call.model))).toEqual(new Set([model]));
  },
);
