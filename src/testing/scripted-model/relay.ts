import { mkdirSync, readdirSync } from 'node:fs';
import { readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { messageOf } from '../../../machines/shared/errors.ts';
import { type Answer, call, say } from './answer.ts';
import { textsOf } from './request.ts';
import type { Responder, ScriptedRequest } from './server.ts';

const POLL_MS = 50;

const answerSchema = z.strictObject({
  say: z.string().optional(),
  calls: z
    .array(
      z.strictObject({ name: z.string(), input: z.record(z.string(), z.unknown()).optional() }),
    )
    .default([]),
});
const EXAMPLE =
  '{"say": "Some text.", "calls": [{"name": "read_file", "input": {"path": "a.js"}}]}';

/**
 * Lets a person or another program be the model. Request 7 is written to `0007.request.json` and,
 * readably, to `0007.request.txt`, and waits for `0007.answer.json`. An answer that cannot be
 * read gets `0007.error.txt`, and a request whose agent stopped waiting gets `0007.withdrawn.txt`.
 *
 * @example
 * const model = await startScriptedModel(relay('requests'));
 */
export function relay(directory: string): Responder {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  // Numbering goes on after an earlier relay, whose answers must not be taken for new ones.
  let count = readdirSync(directory).reduce(
    (most, name) => Math.max(most, Number(/^(\d+)\.request\./.exec(name)?.[1] ?? 0)),
    0,
  );

  return async (request) => {
    const stem = join(directory, String(++count).padStart(4, '0'));

    request.think();
    await publish(`${stem}.request.json`, JSON.stringify(request.body, null, 2));
    await publish(`${stem}.request.txt`, render(request, `${stem}.answer.json`));
    return awaitAnswer(stem, request.signal);
  };
}

/** A reader never sees half a file. */
async function publish(path: string, text: string): Promise<void> {
  await writeFile(`${path}.tmp`, `${text}\n`);
  await rename(`${path}.tmp`, path);
}

async function awaitAnswer(stem: string, signal: AbortSignal): Promise<Answer> {
  let refused = '';

  for (; !signal.aborted; await sleep(POLL_MS)) {
    // Trimming also removes a byte order mark.
    const text = (await readFile(`${stem}.answer.json`, 'utf8').catch(() => '')).trim();
    if (!text || text === refused) continue;

    try {
      const answer = answerSchema.parse(JSON.parse(text));
      await rm(`${stem}.error.txt`, { force: true });
      const calls = answer.calls.map(({ name, input }) => call(name, input));
      return answer.say ? [say(answer.say), ...calls] : calls;
    } catch (error) {
      refused = text;
      const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
      await publish(`${stem}.error.txt`, `${cause}\nSave the answer again, like this:\n${EXAMPLE}`);
    }
  }

  await publish(
    `${stem}.withdrawn.txt`,
    'The agent stopped waiting. This request needs no answer.',
  );
  throw signal.reason;
}

/** Who asks and what is new. A conversation's first request also shows its prompt and tools. */
function render(request: ScriptedRequest, answerPath: string): string {
  const { who, task, body, last, news } = request;
  const isFirst = body.messages.every(({ role }) => role === 'user');

  const tools = body.tools.map(
    ({ name, description = '', input_schema }) =>
      `${name}: ${description}\n${JSON.stringify(input_schema)}`,
  );
  const results = last.map(({ name, input, text, failed }) => [
    `${failed ? 'Error from' : 'Result of'} ${name} ${JSON.stringify(input).slice(0, 200)}`,
    text,
  ]);
  const sections = [
    ['System prompt', isFirst ? textsOf(body.system).join('\n') : ''],
    ['Tools', isFirst ? tools.join('\n\n') : ''],
    ...results,
    ['Text', news],
    ['To answer', `Write ${answerPath}. Both fields are optional:\n${EXAMPLE}`],
  ];

  return [
    `# ${who} asks ${body.model}${task ? `, on task ${task}` : ''}`,
    ...sections.filter(([, text]) => text).map(([title, text]) => `## ${title}\n${text}`),
  ].join('\n\n');
}
