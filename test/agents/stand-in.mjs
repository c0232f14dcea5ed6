// A small agent program. It answers each prompt with the steps of the first unused rule that fits.
import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const { rules, loads = true, http = true } = JSON.parse(process.env.SCRIPT);
const LOG = join(process.env.FOLDER, 'log.jsonl');

const log = (entry) => appendFileSync(LOG, `${JSON.stringify(entry)}\n`);
const past = existsSync(LOG) ? readFileSync(LOG, 'utf8').trim().split('\n').map(JSON.parse) : [];
const write = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));

const answers = new Map();
let session;
let team;
let count = 0;
let onCancel;

const update = (fields) =>
  write({ method: 'session/update', params: { sessionId: session, update: fields } });

function isPermitted(toolCall) {
  const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({
    kind,
    name: kind,
    optionId: kind,
  }));
  const id = `ask-${count}`;

  write({
    id,
    method: 'session/request_permission',
    params: { sessionId: session, toolCall, options },
  });
  return new Promise((done) =>
    answers.set(id, ({ outcome }) => done(outcome.optionId === 'allow_once')),
  );
}

const STEPS = {
  say: (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } }),
  print: (text) => console.log(text),
  exit: (code) => process.exit(code),
  hang: () => new Promise(() => {}),

  async sh(command, { ask, kind = 'execute', path }) {
    const toolCallId = `${process.hrtime.bigint()}`;
    const locations = path && [{ path: join(process.cwd(), path) }];
    const call = { toolCallId, title: command, kind, rawInput: { command }, locations };

    update({ sessionUpdate: 'tool_call', ...call });
    const { status, stdout, stderr } =
      ask && !(await isPermitted(call))
        ? { status: 1, stdout: '', stderr: 'Refused.' }
        : spawnSync('bash', ['-c', command], { encoding: 'utf8' });
    const text = stdout + stderr;

    log({ command, status, text });
    update({
      sessionUpdate: 'tool_call_update',
      toolCallId,
      status: status === 0 ? 'completed' : 'failed',
      content: [{ type: 'content', content: { type: 'text', text } }],
    });
  },

  async team(name, { input = {}, secret = team.headers[0].value }) {
    const response = await fetch(team.url, {
      method: 'POST',
      headers: {
        authorization: secret,
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
      },
      body: JSON.stringify({
        jsonrpc: '2.0',
        id: 1,
        method: 'tools/call',
        params: { name, arguments: input },
      }),
    });
    log({ tool: name, status: response.status, text: await response.text() });
  },

  async model(model, { text = 'Hello.' }) {
    const response = await fetch(`${process.env.ANTHROPIC_BASE_URL}/v1/messages`, {
      method: 'POST',
      headers: {
        'x-api-key': process.env.ANTHROPIC_API_KEY,
        'anthropic-version': '2023-06-01',
        'content-type': 'application/json',
      },
      body: JSON.stringify({
        model,
        max_tokens: 8_000,
        stream: true,
        messages: [{ role: 'user', content: text }],
      }),
    });
    log({ model, status: response.status, text: await response.text() });
  },
};

async function prompt(text) {
  const used = past.map(({ rule }) => rule);
  const rule = rules.findIndex(({ when }, one) => !used.includes(one) && text.includes(when));
  log({ prompt: text, rule, session });

  for (const step of rules[rule]?.steps ?? []) {
    const [[name, value]] = Object.entries(step);
    count += 1;
    await STEPS[name](value, step);
  }
  return { stopReason: 'end_turn' };
}

const METHODS = {
  initialize: () => ({
    protocolVersion: 1,
    agentCapabilities: { loadSession: loads, mcpCapabilities: { http } },
  }),
  'session/new': ({ mcpServers }) => {
    [team] = mcpServers;
    session = `session-${past.length}`;
    return { sessionId: session };
  },
  'session/load': ({ sessionId, mcpServers }) => {
    [team] = mcpServers;
    session = sessionId;
    STEPS.say('A replay of the past.');
    return {};
  },
  'session/set_mode': () => ({}),
  'session/prompt': ({ prompt: [{ text }] }) =>
    Promise.race([prompt(text), new Promise((done) => (onCancel = done))]),
  'session/cancel': () => onCancel({ stopReason: 'cancelled' }),
};

createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) return answers.get(id)(result);

  const answer = await METHODS[method](params);
  if (id !== undefined) write({ id, result: answer });
});
