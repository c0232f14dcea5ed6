import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { read, relay, say } from '../../src/testing/scripted-model/index.ts';
import { bodyOf, connect, conversationOf, KEY } from '../model/harness.ts';

function desk() {
  const directory = mkdtempSync(join(tmpdir(), 'partitur-relay-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));

  return {
    directory,
    has: (name) => existsSync(join(directory, name)),
    put: (name, text) => writeFileSync(join(directory, name), text),
    get: (name) => vi.waitFor(() => readFileSync(join(directory, name), 'utf8'), 10_000),
  };
}

test('each request shows what is new, and a bad answer can be corrected', async () => {
  const { directory, has, put, get } = desk();
  const { turn } = await connect(relay(directory));
  const conversation = conversationOf('The first text.');

  const first = turn(conversation, () => ({ text: 'The file.' }));
  expect(await get('0001.request.txt')).toMatch(/subagent asks.*Work with care.*The first text/s);
  expect(JSON.parse(await get('0001.request.json')).messages).toHaveLength(1);

  put('0001.answer.json', '{"call": []}');
  expect(await get('0001.error.txt')).toContain('"call"');
  put(
    '0001.answer.json',
    '\ufeff{"say":"Hm.",\r\n"calls":[{"name":"read_file","input":{"path":"a"}}]}',
  );
  expect(await first).toMatchObject([say('Hm.'), read('a')]);
  expect(has('0001.error.txt')).toBe(false);

  const second = turn(conversation);
  const shown = await get('0002.request.txt');
  expect(shown).toContain('The file.');
  expect(shown).not.toMatch(/The first text|Work with care/);
  put('0002.answer.json', '{}');
  expect(await second).toEqual([]);
});

test('the stream goes on with content while an answer is awaited, which keeps a client waiting', async () => {
  const { directory, put } = desk();
  const { server } = await connect(relay(directory));
  const response = await fetch(`${server.url}/v1/messages`, {
    method: 'POST',
    headers: { 'x-api-key': KEY, 'anthropic-version': '2026-10-21' },
    body: JSON.stringify({
      model: 'claude-sonnet-5-6',
      max_tokens: 100,
      stream: true,
      ...bodyOf(conversationOf()),
    }),
  });

  let text = '';
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    text += chunk;
    if (text.split('thinking_delta').length > 2) put('0001.answer.json', '{"say": "At last."}');
  }
  expect(text).toContain('At last.');
});

test('numbering goes on after an earlier relay, and an abandoned request is marked', async () => {
  const { directory, put, get } = desk();
  put('0007.request.json', '{}');
  const { server, model, ask } = await connect(relay(directory));

  void ask();
  await get('0008.request.txt');
  model.close();

  expect(await get('0008.withdrawn.txt')).toContain('no answer');
  expect(server.rejections).toEqual([]);
});
