import { once } from 'node:events';
import { createServer } from 'node:http';
import { range } from './figures.js';
import { WIRES } from './wires.js';

function leadCalls(body, agents) {
  if (body.includes('toolu_spawn')) return [];

  const names = range(agents).map((agent) => `agent${agent}`);
  if (body.includes('toolu_team')) {
    const input = (name) => ({ approval_id: 'req_1', name, prompt: 'Read.', task_id: name });
    return names.map((name) => ({
      id: `toolu_spawn_${name}`,
      name: 'spawn_teammate',
      input: input(name),
    }));
  }

  const tasks = names.map((id) => ({
    id,
    subject: id,
    description: 'Read the files.',
    read_only: true,
  }));
  const members = names.map((name) => ({ name, role: 'reader' }));
  return [
    { id: 'toolu_tasks', name: 'create_tasks', input: { tasks } },
    { id: 'toolu_team', name: 'propose_team', input: { members, rationale: 'To measure.' } },
  ];
}

/**
 * A model that answers at once: each agent is told to read `steps` files, one a call. It searches
 * the request's bytes and never parses them, so that it costs every contender the same little time.
 */
export async function startInstantModel({ agents, steps }) {
  const seen = { firstRequestAt: 0, firstStepAt: 0, lastStepAt: 0, steps: 0 };

  function callsFor(body) {
    const marker = body.lastIndexOf('toolu_step_');
    if (marker < 0 && body.includes('"propose_team"')) return leadCalls(body, agents);

    const step =
      marker < 0 ? 0 : Number.parseInt(body.toString('latin1', marker + 11, marker + 17), 10) + 1;
    seen.lastStepAt = performance.now();
    seen.firstStepAt ||= seen.lastStepAt;
    // A read counts once its content has come back.
    if (step > 0 && body.includes(`file ${step - 1} `, Math.max(0, marker - 4_096)))
      seen.steps += 1;

    if (step < steps)
      return [{ id: `toolu_step_${step}`, name: 'read_file', input: { path: `data/${step}.dat` } }];
    if (!body.includes('"complete_task"')) return [];
    return [{ id: 'toolu_done', name: 'complete_task', input: { result: 'Read.' } }];
  }

  const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
    const chunks = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => {
      seen.firstRequestAt ||= performance.now();
      const body = Buffer.concat(chunks);
      response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .end(WIRES[request.url.split('?')[0]](callsFor(body), body.length >> 2));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    seen,
    env: {
      ANTHROPIC_API_KEY: 'dummy',
      ANTHROPIC_BASE_URL: url,
      OPENAI_API_KEY: 'dummy',
      OPENAI_BASE_URL: `${url}/v1`,
    },
    close: () => server.close().closeAllConnections(),
  };
}

/** The 2 KB files that the agents read. */
export function dataFiles(steps) {
  const content = (step) => `${`file ${step} `.padEnd(63, 'x')}\n`.repeat(32);
  return Object.fromEntries(range(steps).map((step) => [`data/${step}.dat`, content(step)]));
}
