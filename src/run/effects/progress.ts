import { hash } from 'node:crypto';
import { CALL_ERRORS } from '../../../machines/call/wording.ts';
import { listed } from '../../../machines/shared/addresses.ts';
import { find } from '../../../machines/shared/select.ts';
import type { Signal, ToolCall } from '../../../machines/shared/signals.ts';
import { leaseOf } from '../../../machines/task/select.ts';
import type { Conversation, ResultPart } from '../../model/conversation.ts';
import { treeOf } from '../../workspace/git/commits.ts';
import { STILL_RUNNING } from '../../workspace/shell/report.ts';
import type { EffectContext } from './context.ts';

type Step = Signal<'REPLIED'>['lastStep'];

/**
 * What one agent has had on its present task. It is evidence and no state: after a crash all is
 * new once more, which can delay the end of a loop and never hasten it.
 */
class Memory {
  /** Each call with its result, and each tree, by the number of compactions before it was had. */
  readonly #had = new Map<string, number>();
  compactions = 0;
  lastResponse: { calls: ToolCall[]; continues: boolean } = { calls: [], continues: false };
  repeatedACommand = false;
  /** Whether it has sent a message, and done no work since. */
  hasOnlyTalked = false;
  /** The background commands that it has started, and not seen end. */
  readonly running = new Set<string>();

  /** A compaction makes the agent forget, so it may have each thing once more, but only once. */
  isNew(...what: string[]): boolean {
    const key = hash('sha1', what.join('\0'), 'base64');
    const when = this.#had.get(key);
    if (when !== undefined && when >= this.compactions) return false;

    this.#had.set(key, when === undefined ? this.compactions : Infinity);
    return true;
  }
}

const memories = new WeakMap<Conversation, { attempt: string; memory: Memory }>();

function memoryOf(agent: string, { conversations, view }: EffectContext): Memory {
  const conversation = conversations.of(agent);
  const task = find(view, listed.taskOf(agent))?.context;
  const attempt = `${task?.id} ${task?.attempt}`;

  const known = memories.get(conversation);
  if (known?.attempt === attempt) return known.memory;

  const memory = new Memory();
  memories.set(conversation, { attempt, memory });
  return memory;
}

/** Words to another agent change nothing, however they are put. */
function isTalk(call: ToolCall): boolean {
  return call.kind === 'request' && ['SEND', 'BROADCAST'].includes(call.request.type);
}

/** It stands for a reply with no call, which is no step at all. */
function endsTheTurn(call: ToolCall, result?: ResultPart): boolean {
  return call.kind === 'request' && call.request.type === 'END_TURN' && !result?.isError;
}

function isCommand(call: ToolCall): boolean {
  return call.kind === 'action' && call.effect === 'command';
}

/** Times, ids and costs differ from run to run of the same thing. */
function withoutNumbers(text: string): string {
  return text.replace(/\w+(?:[.-]\w+)*/g, (word) => (/\d/.test(word) ? '0' : word));
}

type Input = Record<string, unknown>;

/** What makes two calls the same one, beside their results. */
function identityOf(call: ToolCall, input: Input, hasFailed: boolean, memory: Memory): string {
  if (call.kind === 'invalid') return call.name;
  if (!['write_file', 'edit_file'].includes(call.name)) return call.digest;

  const target = `${call.name} ${input.path}`;
  if (hasFailed) return target;
  if (call.name !== 'write_file' || !memory.hasOnlyTalked) return call.digest;

  // Between messages, a file of one line or with a counter is written only to seem busy.
  const content = String(input.content).trim();
  return content.includes('\n') ? `${target} ${withoutNumbers(content)}` : target;
}

/** Follows the agent's background commands, and says whether this call waits for one. */
function waits(call: ToolCall, input: Input, text: string, { running }: Memory): boolean {
  if (call.name === 'bash_output') {
    if (text.endsWith(`[${STILL_RUNNING}]`)) return true;
    running.delete(String(input.id));
  }
  if (!isCommand(call)) return false;

  const started = input.background && /^Started (\S+)\. /.exec(text)?.[1];
  if (typeof started === 'string') running.add(started);
  return running.size > 0 && /\bsleep\b/.test(String(input.command));
}

/** The files of the agent's worktree as they are now, as the id of a tree. */
async function worktreeOf(
  agent: string,
  { view, workspace, root }: EffectContext,
): Promise<string> {
  const task = find(view, listed.taskOf(agent));
  if (!task) return '';

  const { savedRef } = await workspace.snapshotLease(leaseOf(task.context));
  return savedRef ? await treeOf({ root }, savedRef) : '';
}

async function lastStepOf(agent: string, memory: Memory, context: EffectContext): Promise<Step> {
  const conversation = context.conversations.of(agent);
  const results = new Map<string, ResultPart>(
    conversation.open.parts.flatMap((part) => (part.type === 'result' ? [[part.call, part]] : [])),
  );
  const calls = memory.lastResponse.calls.filter(
    (call) => results.has(call.id) && !endsTheTurn(call, results.get(call.id)),
  );
  if (calls.length === 0) return memory.lastResponse.continues ? 'repeated' : undefined;

  const talks = calls.some(isTalk);
  memory.hasOnlyTalked ||= talks;

  let [isNew, isWaiting] = [false, false];
  for (const call of calls.filter((one) => !isTalk(one))) {
    const { text = '', isError = false, images = [] } = results.get(call.id) ?? {};
    const input: Input = Object(conversation.toolInput(call.id));

    if (waits(call, input, text, memory) || text === CALL_ERRORS.outcomeUnknown) isWaiting = true;

    const identity = identityOf(call, input, isError, memory);
    const isRead = call.kind === 'action' && call.effect === 'read';
    const result = isRead ? text : withoutNumbers(text);
    if (memory.isNew(identity, result, ...images.map(({ data }) => data))) isNew = true;
  }
  if (calls.some(isCommand) || (isNew && !talks)) memory.hasOnlyTalked = false;

  // The same command with the same output may still change files. One repeat is common, so the
  // worktree is looked at only from the second on.
  const looksAtTree = memory.repeatedACommand;
  memory.repeatedACommand = !isNew && !isWaiting && calls.some(isCommand);
  if (looksAtTree && memory.repeatedACommand)
    isNew = memory.isNew(await worktreeOf(agent, context));

  if (isNew) return 'new';
  return isWaiting ? undefined : 'repeated';
}

/** Says what came of an agent's previous response, and remembers the one that has just come. */
export async function judgeLastStep(
  agent: string,
  response: Pick<Signal<'REPLIED'>, 'calls' | 'continues' | 'restart'>,
  context: EffectContext,
): Promise<Step> {
  const memory = memoryOf(agent, context);
  // The reply is paid for, so a worktree that cannot be looked at must not lose it.
  const step = await lastStepOf(agent, memory, context).catch(() => undefined);

  memory.lastResponse = { calls: response.calls, continues: response.continues };
  if (response.restart) memory.compactions++;
  return step;
}
