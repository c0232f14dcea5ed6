import { hash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { at } from '../../machines/shared/addresses.ts';
import { Transcript } from '../../src/model/transcript.ts';
import { frozenOf } from '../../src/run/frozen.ts';
import { RunState } from '../../src/run/session/state.ts';
import { builtInModel } from '../../src/run/settings/model-access.ts';
import { DEFAULT_SETTINGS } from '../../src/run/settings/settings.ts';
import { migrate } from '../../src/store/migrations/index.ts';
import { KEY } from './harness.ts';
// What release 0.1.0 sends for the same journal. Signatures cover these bytes: never renew them.
import RELEASED from './released-requests.json' with { type: 'json' };

const JOURNAL = new URL('../../fixtures/runs/format-1/journal.jsonl', import.meta.url);
const RECORDS = readFileSync(JOURNAL, 'utf8')
  .trim()
  .split('\n')
  .slice(1)
  .map((line) => migrate(JSON.parse(line).record));

/** Gives a function that sends a conversation, and resolves with the digest of what arrived. */
async function listen() {
  const digests = [];
  const server = createServer(async (request, response) => {
    digests.push(hash('sha256', Buffer.concat(await request.toArray())).slice(0, 16));
    response.writeHead(400).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());

  const url = `http://127.0.0.1:${server.address().port}`;
  const env = { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: url };
  const model = builtInModel({ env }, DEFAULT_SETTINGS);

  return async (conversation, postscript?) => {
    const request = { model: 'm', maxTokens: 99, conversation, postscript };
    await model.call(request, new AbortController().signal);
    return digests.pop();
  };
}

test('a released journal gives the released request bodies at every record', async () => {
  const send = await listen();
  const state = new RunState();
  const sent = {};

  for (const record of RECORDS) {
    state.world.apply(record);
    state.follow(record);
    for (const agent of new Set(record.entries?.map((added) => added.agent))) {
      // A subagent's last reply comes in the record that ends it.
      if (record.actors?.[at.turn(agent)] === null) continue;
      sent[`record ${record.seq}, ${agent}`] = await send(state.conversations.of(agent));
    }
  }
  for (const [name, profile] of Object.entries(frozenOf(state.world).profiles)) {
    sent[`profile ${name}`] = await send(new Transcript(profile), 'Summarise.');
  }

  expect(sent).toEqual(RELEASED);
});

test('a released journal that is read in one go gives the same last request bodies', async () => {
  const send = await listen();
  const { conversations } = await RunState.read([RECORDS]);

  for (const agent of ['lead', 'alice', 'bob', 'carol']) {
    const last = Object.keys(RELEASED).findLast((key) => key.endsWith(`, ${agent}`));
    expect(await send(conversations.of(agent))).toBe(RELEASED[last]);
  }
});
