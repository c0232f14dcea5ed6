import { hash } from 'node:crypto';
import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import * as z from 'zod';
import type { Signal } from '../../machines/shared/signals.ts';
import { clip, headline } from '../../machines/shared/text.ts';
import type { Block, Entry } from '../../machines/shared/transcript.ts';
import type { ReplyPart } from '../model/conversation.ts';

type Report = Omit<Signal<'REPORTED'>, 'type'>;

/** The program keeps the conversation. The log needs only enough to follow it. */
const SHOWN_CHARACTERS = 20_000;

/** Far more is kept of a command's output, so that a secret is masked before any cut in it. */
const KEPT_CHARACTERS = 2_000_000;

const NAMES: Record<string, string> = { execute: 'bash', edit: 'edit_file', read: 'read_file' };

/** Where Codex puts what a command prints. */
const printedSchema = z.object({ terminal_output_delta: z.object({ data: z.string() }) });

export interface Listener {
  /** Whether the call is one to the team's server, which records those itself. */
  isTeams(call: ToolCallUpdate): boolean;
  mask(text: string): string;
  onText(delta: string): void;
  onThought(delta: string): void;
  onEdit(paths: string[]): void;
  report(report: Report): void;
}

export function blocksOf(parts: ReplyPart[]): Block[] {
  return parts.map((part) => ({ ...part, provider: 'agent' }));
}

export function toolOf({ kind, name }: ToolCallUpdate): string {
  return NAMES[kind ?? ''] ?? headline(name ?? kind ?? 'tool', 64);
}

function outputOf({ content, rawOutput }: ToolCallUpdate): string {
  const texts = (content ?? []).flatMap((part) => {
    if (part.type === 'diff') return `Changed ${part.path}.`;
    return part.type === 'content' && part.content.type === 'text' ? part.content.text : [];
  });
  if (texts.length > 0 || rawOutput == null) return texts.join('\n');
  return typeof rawOutput === 'string' ? rawOutput : JSON.stringify(rawOutput);
}

function hasEnded({ status }: ToolCallUpdate): boolean {
  return status === 'completed' || status === 'failed';
}

function hasArguments({ rawInput }: ToolCallUpdate): boolean {
  return rawInput == null || JSON.stringify(rawInput) !== '{}';
}

/** Turns the updates of one prompt into transcript entries. */
export class Reports {
  /** What the program has said since its last tool call. */
  lastWords = '';

  readonly #listener: Listener;
  readonly #calls = new Map<string, { call: ToolCallUpdate; isShown: boolean }>();
  #parts: { type: 'text' | 'thought'; text: string }[] = [];

  constructor(listener: Listener) {
    this.#listener = listener;
  }

  get hasOpenCall(): boolean {
    return [...this.#calls.values()].some(({ call }) => !hasEnded(call));
  }

  take(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
      case 'agent_thought_chunk':
        if (update.content.type !== 'text') return;
        this.#add(
          update.sessionUpdate === 'agent_message_chunk' ? 'text' : 'thought',
          update.content.text,
        );
        return;
      case 'tool_call':
      case 'tool_call_update':
        this.follow(update);
    }
  }

  /** Adds what is new of a call, and returns all that is known of it. */
  follow(update: ToolCallUpdate): ToolCallUpdate {
    const { toolCallId: id } = update;
    const before = this.#calls.get(id);
    const given = Object.entries(update).filter(([, value]) => value != null);
    const call: ToolCallUpdate = { toolCallId: id, ...before?.call, ...Object.fromEntries(given) };
    const printed = printedSchema.safeParse(update._meta).data?.terminal_output_delta.data;
    if (printed) {
      const whole = `${before?.call.rawOutput ?? ''}${printed}`;
      call.rawOutput = whole.length > 2 * KEPT_CHARACTERS ? clip(whole, KEPT_CHARACTERS) : whole;
    }

    const isOver = hasEnded(call);
    const wasOver = before !== undefined && hasEnded(before.call);

    // A call may be announced while its arguments still stream.
    const isShown = before?.isShown || isOver || hasArguments(call);
    this.#calls.set(id, { call, isShown });
    if (wasOver || this.#listener.isTeams(call)) return call;

    if (isShown && !before?.isShown) this.#begin(call);
    if (isOver) this.#end(call);
    return call;
  }

  /** A reply of what was said since the last one, and then these parts. */
  reply(...parts: ReplyPart[]): Block[] {
    const said = this.#parts.map((part) => ({ ...part, text: this.#shown(part.text) }));
    // Only now, since a secret may lie across two chunks.
    for (const { type, text } of said)
      this.#listener[type === 'text' ? 'onText' : 'onThought'](text);

    this.#parts = [];
    if (parts.length > 0) this.lastWords = '';
    return blocksOf([...said, ...parts]);
  }

  flush(): void {
    const content = this.reply();
    if (content.length > 0) this.#listener.report({ entries: [{ kind: 'reply', content }] });
  }

  #add(type: 'text' | 'thought', text: string): void {
    const last = this.#parts.at(-1);
    if (last?.type === type) last.text += text;
    else this.#parts.push({ type, text });

    if (type === 'text') this.lastWords += text;
  }

  #begin(call: ToolCallUpdate): void {
    const { toolCallId: id, title, rawInput } = call;
    const tool = this.#shown(toolOf(call));
    const summary = headline(this.#shown(title ?? ''));
    const input = { title: summary, arguments: this.#shown(JSON.stringify(rawInput ?? {})) };

    const content = this.reply({ type: 'call', id, name: tool, input });
    this.#listener.report({ entries: [{ kind: 'reply', content }], began: { id, tool, summary } });
  }

  #end(call: ToolCallUpdate): void {
    const { toolCallId: id, title, rawInput, kind, locations, content } = call;
    const text = this.#shown(outputOf(call));
    const isError = call.status === 'failed';

    if (kind === 'edit' && !isError) {
      const diffs = (content ?? []).filter((part) => part.type === 'diff');
      this.#listener.onEdit([...(locations ?? []), ...diffs].map(({ path }) => path));
    }

    const result: Entry = { kind: 'result', call: id, text, isError };
    const digest = hash('sha256', JSON.stringify([title, rawInput, text]), 'base64url');
    this.#listener.report({ entries: [result], ended: { id, digest, isError } });
    this.#calls.set(id, { call: { toolCallId: id, status: call.status }, isShown: true });
  }

  #shown(text: string): string {
    return clip(this.#listener.mask(text), SHOWN_CHARACTERS);
  }
}
