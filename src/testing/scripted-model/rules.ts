import { OWN_CALL, OWN_SIGNATURE, type Prompt, readPrompt, sign } from './prompt.ts';
import { type RequestBody, requestSchema, type Turn, textsOf, turnsOf } from './request.ts';

/** Reads a request, and throws the reason if the API would answer it with a 400. */
export function admit(json: string): { body: RequestBody; prompt: Prompt } {
  const parsed = requestSchema.safeParse(JSON.parse(json, refuseLoneSurrogates));
  if (!parsed.success) {
    const issues = parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
    throw new Error(issues.join('; '));
  }

  const body = parsed.data;
  const prompt = readPrompt(body);
  const turns = turnsOf(body);

  demand(isUnique(body.tools.map((tool) => tool.name)), 'tool names must be unique');
  demand(turns[0]?.role === 'user', 'the first message must be from the user');
  demand(turns.at(-1)?.role === 'user', 'prefill is not supported: end with a user message');
  checkContent(body);
  checkCalls(turns);
  checkThinking(turns, prompt);
  checkMarkers(prompt);
  return { body, prompt };
}

function demand(holds: unknown, reason: string): void {
  if (!holds) throw new Error(reason);
}

function isUnique(names: string[]): boolean {
  return new Set(names).size === names.length;
}

function refuseLoneSurrogates(key: string, value: unknown): unknown {
  const isWellFormed = key.isWellFormed() && (typeof value !== 'string' || value.isWellFormed());
  demand(isWellFormed, 'the request holds a lone surrogate');
  return value;
}

function checkContent({ system, messages }: RequestBody): void {
  const checkTexts = (texts: string[]) =>
    demand(
      texts.every((text) => text.trim()),
      'text content blocks must contain non-whitespace text',
    );

  checkTexts(textsOf(system));
  for (const { role, content } of messages) {
    demand(content.length > 0, 'messages must have non-empty content');
    checkTexts(textsOf(content));

    const misplaced = role === 'user' ? /thinking|tool_use/ : /tool_result|document|image/;
    for (const block of content) {
      demand(!misplaced.test(block.type), `a ${role} message cannot hold a ${block.type} block`);
      if (block.type === 'text' && role === 'user') {
        demand(!block.citations, 'user text cannot have citations');
      }
      if (block.type === 'tool_result') {
        demand(!block.is_error || block.content.length > 0, 'an error result cannot be empty');
        checkTexts(textsOf(block.content));
      }
    }
  }
}

function callIds(turn: Turn | undefined): string[] {
  return turn?.content.flatMap((block) => (block.type === 'tool_use' ? block.id : [])) ?? [];
}

function checkCalls(turns: Turn[]): void {
  demand(isUnique(turns.flatMap(callIds)), 'tool_use ids must be unique');

  for (const [index, { role, content }] of turns.entries()) {
    if (role !== 'user') continue;

    const open = new Set(callIds(turns[index - 1]));
    for (const block of content) {
      if (block.type === 'tool_result') {
        const id = block.tool_use_id;
        demand(open.delete(id), `tool_result ${id} answers no tool_use in the previous message`);
      } else if (open.size > 0) break;
    }
    demand(open.size === 0, `tool_use ${[...open]} needs a tool_result first in the next message`);
  }
}

function checkThinking(turns: Turn[], prompt: Prompt): void {
  for (const [index, turn] of turns.entries()) {
    // Every reply that this server builds begins with thinking.
    const isOwn = callIds(turn).some((id) => id.startsWith(OWN_CALL));
    demand(
      !isOwn || turn.content[0]?.type === 'thinking',
      'thinking blocks cannot be left out or moved',
    );

    for (const block of turn.content) {
      if (block.type !== 'thinking') continue;

      demand(block.signature, 'a thinking block needs its signature');
      demand(
        !block.signature.startsWith(OWN_SIGNATURE) ||
          block.signature === sign(prompt.before[index] ?? '', block.thinking),
        'Invalid signature in thinking block. The block is bound to a different conversation',
      );
    }
  }
}

function checkMarkers({ positions }: Prompt): void {
  const markers = positions.flatMap((position) => position.marker ?? []);

  demand(markers.length <= 4, 'at most 4 blocks may have cache_control');
  demand(!markers.join().includes('5m,1h'), 'a 1h cache marker cannot follow a 5m one');
}
