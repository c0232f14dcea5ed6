// One agent in one conversation, with the five-minute cache. It runs the check after each task.
import Anthropic from '@anthropic-ai/sdk';
import { bash, startScriptedModel, VirtualClock } from '../../dist/testing.js';
import { CALL_MS, MINUTE } from '../support/virtual-run.js';
import { filesOf, stepsOf, tasksOf, textOf } from '../support/workload.js';

/** Its instructions are as long as a teammate's, and it is compacted where a 200K window would be. */
const INSTRUCTIONS_KB = 8;
const COMPACT_AT = 160_000;
const SUMMARY_KB = 4;

const CACHED = { cache_control: { type: 'ephemeral' } };
const told = (text) => ({ role: 'user', content: [{ type: 'text', text }] });
const numbered = (text) => text.replace(/.*\n/g, (line, at) => `${at / line.length + 1}\t${line}`);

function dollarsOf(usage, price) {
  const micros =
    usage.input_tokens * price.input +
    usage.cache_creation_input_tokens * price.cacheWrite +
    usage.cache_read_input_tokens * price.cacheRead +
    usage.output_tokens * price.output;
  return micros / 1e6;
}

export async function plainLoop(work, { id, price }) {
  const clock = new VirtualClock();
  const files = filesOf(work);
  let [scripted, usd, size, messages] = [null, 0, 0, [told('Build it.')]];

  const model = await startScriptedModel(() => scripted, { clock });
  const client = new Anthropic({ apiKey: 'none', authToken: null, baseURL: model.url });
  const system = [{ type: 'text', text: textOf(INSTRUCTIONS_KB), ...CACHED }];

  async function ask(answer) {
    scripted = answer;
    const request = { model: id, max_tokens: 32_000, system, messages, ...CACHED };
    const { content, usage } = await client.messages.stream(request).finalMessage();

    model.requests.length = 0;
    clock.advance(CALL_MS);
    usd += dollarsOf(usage, price);
    size = usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens;
    return content;
  }

  function perform({ id: tool_use_id, name, input }) {
    if (name === 'bash') clock.advance(input.command === 'test' ? work.testMs : work.checkMs);
    const content = name === 'read_file' ? numbered(files[input.path]) : 'Done.';
    return { type: 'tool_result', tool_use_id, content };
  }

  try {
    for (const task of tasksOf(work)) {
      if (size > COMPACT_AT) {
        await ask(textOf(SUMMARY_KB));
        messages = [told(`Build it. You have come as far as ${task}.\n${textOf(SUMMARY_KB)}`)];
      }

      const steps = stepsOf(work, task, messages, bash('test'));
      for (const step of [...steps.slice(0, -1), [...steps.at(-1), bash('check')]]) {
        const content = await ask(step);
        const results = content.filter(({ type }) => type === 'tool_use').map(perform);
        messages.push({ role: 'assistant', content }, { role: 'user', content: results });
      }
    }
    await ask('Done.');
    return { usd, minutes: clock.now() / MINUTE };
  } finally {
    await model.close();
  }
}
