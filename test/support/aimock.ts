import { LLMock } from '@copilotkit/aimock';
import { onTestFinished } from 'vitest';
import { demoScript } from '../../src/demo/script.ts';
import { inFull } from '../../src/testing/scripted-model/answer.ts';
import { readScene } from '../../src/testing/scripted-model/scene.ts';

/** aimock hands its fixtures a request in chat form. Scripts read it as Messages. */
function asMessages({ messages, tools = [] }) {
  const turns = [];

  for (const { role, content, tool_calls = [], tool_call_id } of messages.slice(1)) {
    const speaker = role === 'assistant' ? role : 'user';
    if (turns.at(-1)?.role !== speaker) turns.push({ role: speaker, content: [] });

    // Text with a cache marker comes in parts, and Gemini's format wraps a result in an object.
    const said = Array.isArray(content) ? content.map((part) => part.text).join('\n') : content;
    const isWrapped = role === 'tool' && /^\{"(output|error)":"/.test(said);
    const { output, error } = isWrapped ? JSON.parse(said) : { output: said, error: '' };
    const text = { type: 'text', text: output ?? error ?? '' };

    // The chat form has no `is_error`. In the demo only a rejected submission fails.
    const result = {
      type: 'tool_result',
      tool_use_id: tool_call_id,
      content: [text],
      is_error: text.text.startsWith('Not merged'),
    };
    const calls = tool_calls.map(({ id, function: { name } }) => ({ type: 'tool_use', id, name }));
    turns.at(-1).content.push(role === 'tool' ? result : text, ...calls);
  }
  return { messages: turns, tools: tools.map((tool) => tool.function) };
}

function asFixture({ content }) {
  const text = content.find(({ type }) => type === 'text')?.text;
  const toolCalls = content
    .filter(({ type }) => type === 'tool_use')
    .map(({ name, input }) => ({ name, arguments: JSON.stringify(input) }));

  return { ...(text && { content: text }), ...(toolCalls.length > 0 && { toolCalls }) };
}

/** aimock, a server that others wrote, playing a script in any of its wire formats. */
export async function startDemoMock(
  script = demoScript({ fixtures: 'fixtures/demo', paceMs: 0 }),
  usage = undefined,
) {
  const mock = new LLMock({ host: '127.0.0.1', port: 0, journalMaxEntries: 1 });
  mock.on({}, async (request) => ({
    ...asFixture(inFull(await script(readScene(asMessages(request))))),
    usage,
  }));
  await mock.start();
  onTestFinished(() => mock.stop());
  return mock;
}
