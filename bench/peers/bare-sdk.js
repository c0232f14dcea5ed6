// The same loop on the SDK alone, with nothing stored. It is no peer, but it shows what is left to gain.
import { readFile } from 'node:fs/promises';
import Anthropic from '@anthropic-ai/sdk';

const client = new Anthropic();
const tools = [
  { name: 'read_file', input_schema: { type: 'object', properties: { path: { type: 'string' } } } },
];

async function work() {
  const messages = [{ role: 'user', content: 'Read the files.' }];

  for (;;) {
    const request = { model: 'claude-sonnet-5-6', max_tokens: 32_000, tools, messages };
    const { content } = await client.messages.stream(request).finalMessage();

    const call = content.find(({ type }) => type === 'tool_use');
    if (!call) return;

    const result = {
      type: 'tool_result',
      tool_use_id: call.id,
      content: await readFile(call.input.path, 'utf8'),
    };
    messages.push({ role: 'assistant', content }, { role: 'user', content: [result] });
  }
}

await Promise.all(Array.from({ length: Number(process.argv[2]) }, work));
