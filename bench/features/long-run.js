import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { continueRun, exportTrace, openRun } from '../../dist/index.js';
import { call, complete, read, send } from '../../dist/testing.js';
import { range } from '../support/figures.js';
import { commands, timeEach } from '../support/growth.js';
import { withServer } from '../support/loopback.js';
import { pageTimes } from '../support/page.js';
import { PARTITUR } from '../support/scratch.js';
import { withScriptedRun } from '../support/scripted-run.js';
import { uneven } from '../support/uneven.js';

const MEMBERS = 8;
/** One reply of the Lead cannot hold every task. */
const TASKS_A_REPLY = 100;

/** Read-only tasks in a random graph. Each takes one to four calls, and some send mail. */
function teamOf(count) {
  const { below, text } = uneven();

  const tasks = range(count).map((n) => ({
    id: `t${n}`,
    subject: `Read ${text(6)}`.slice(0, 80),
    description: text(20),
    read_only: true,
    blocked_by: [...new Set(range(n && below(3)).map(() => `t${below(n)}`))],
  }));
  const scripts = tasks.map(() => [
    ...range(below(3)).map(() => read('README.md')),
    ...(below(20) === 0 ? [send('m0', text(30))] : []),
    complete(text(20)),
  ]);

  return {
    study: range(count / TASKS_A_REPLY).map((n) =>
      call('create_tasks', { tasks: tasks.slice(n * TASKS_A_REPLY, (n + 1) * TASKS_A_REPLY) }),
    ),
    members: range(MEMBERS).map((n) => ({
      name: `m${n}`,
      fresh_context: true,
      script: ({ task, step }) => task && scripts[task.slice(1)][step],
    })),
  };
}

/** Starts the server as an editor does, and waits for its answer to the load. */
async function loadInEditor({ cwd, env }, sessionId) {
  const server = spawn(process.execPath, [PARTITUR, 'acp'], { cwd, env });
  const ask = (method, params) =>
    server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: method, method, params })}\n`);

  ask('initialize', { protocolVersion: 1 });
  ask('session/load', { sessionId, cwd, mcpServers: [] });
  for await (const line of createInterface(server.stdout)) {
    const { id, error } = JSON.parse(line);
    if (error) throw new Error(error.message);
    if (id === 'session/load') server.stdin.end();
  }
  if (server.exitCode === null) await once(server, 'exit');
}

function traceTimes({ partitur, place }) {
  const collect = (request, response) => request.resume().on('end', () => response.end('{}'));

  return withServer(collect, (url) => {
    place.env.OTEL_EXPORTER_OTLP_ENDPOINT = url;
    return timeEach({
      '`trace`': () => partitur(['trace']),
      'library: `exportTrace`': () => exportTrace(place),
    }).finally(() => delete place.env.OTEL_EXPORTER_OTLP_ENDPOINT);
  });
}

function measure(count) {
  return withScriptedRun({ team: teamOf(count), flags: ['--check=true'] }, async (stage) => {
    const { ms, partitur, place } = stage;
    const run = await openRun(place);

    return {
      '`run`': ms,
      ...(await commands(partitur, [
        'status',
        'runs',
        'log --json',
        'log --task t7',
        'log --format=mermaid',
        'inbox lead',
        'resume',
        'ui --export ../run.html',
        'export ../run.partitur',
      ])),
      ...(await traceTimes(stage)),
      ...(await timeEach({
        'editor: load the session': () => loadInEditor(place, run.id),
        'library: `status`': () => run.status(),
        'library: `events`': async () => {
          for await (const _ of run.events());
        },
      })),
      ...(await pageTimes(place, ['Charts', 'Tasks', 'Spend'])),
      ...(await commands(partitur, ['continue More.'])),
      ...(await timeEach({
        'library: `continueRun`': async () =>
          (
            await continueRun({ ...place, text: 'More.' })
          ).ended,
      })),
    };
  });
}

export default { unit: 'tasks', usual: 1_000, measure };
