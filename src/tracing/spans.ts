import type { MeteredCallContext } from '../../machines/metered-call/types.ts';
import { at, chartOf } from '../../machines/shared/addresses.ts';
import type { Effect } from '../../machines/shared/effects.ts';
import type { Notice } from '../../machines/shared/events.ts';
import { headline } from '../../machines/shared/text.ts';
import type { Entry } from '../../machines/shared/transcript.ts';
import type { TurnContext } from '../../machines/turn/types.ts';
import type { JournalRecord } from '../kernel/record.ts';
import { callsOf, readReply } from '../model/reply.ts';
import { contentOf, messagesOf, modelAttributes, usageAttributes } from './attributes.ts';
import type { Attributes, OpenSpan, Span } from './span.ts';

const OPERATION = 'gen_ai.operation.name';
const CHECK = 'check';

interface Agent {
  member: string;
  /** What it was told since its last reply. */
  told: Entry[];
  answeredAt: number;
}

/** A run's spans, as a fold over its records. */
export class Spans {
  readonly #run: string;
  readonly #sendsContent: boolean;

  /** By what they stand for: the run, an agent, the effect of an actor, or a tool call. */
  readonly #open = new Map<string, OpenSpan>();
  /** Effects that were asked for during a pause. They start with the next live record. */
  readonly #held = new Set<OpenSpan>();
  /** Tool calls whose own start is known. */
  readonly #ran = new WeakSet<OpenSpan>();
  readonly #agents = new Map<string, Agent>();

  #record!: JournalRecord;
  #lastLive: JournalRecord | undefined;
  /** When the spans that end with this record did. */
  #endTime = 0;
  #ended: Span[] = [];

  constructor(run: string, sendsContent: boolean) {
    this.#run = run;
    this.#sendsContent = sendsContent;
  }

  /** The spans that end with this record. */
  apply(record: JournalRecord): Span[] {
    const { actors = {}, effects = {}, entries = [], notices = [], time, live } = record;
    const turns = Object.entries(actors).filter(([address]) =>
      ['turn', 'agent-turn'].includes(chartOf(address)),
    );
    this.#record = record;
    this.#endTime = time;
    this.#ended = [];

    if (notices.some(({ type }) => type === 'run_resumed')) this.#skipStandstill();
    if (live) {
      this.#lastLive = record;
      for (const span of this.#held) span.start = time;
      this.#held.clear();
    }

    for (const [, turn] of turns) if (turn) this.#meet(turn.context as TurnContext);
    for (const address of Object.keys(effects)) this.#endEffect(address);
    for (const { agent, entry } of entries) this.#read(agent, entry);
    for (const [address, pending] of Object.entries(effects)) {
      if (pending) this.#beginEffect(address, pending.effect);
    }
    for (const [address, turn] of turns) if (!turn) this.#forget(address);
    for (const notice of notices) this.#note(notice);

    return this.#ended;
  }

  /** What a crash cut off ended then, and a check did not run while the run stood still. */
  #skipStandstill(): void {
    const { time, clock } = this.#record;
    const last = this.#lastLive ?? this.#record;
    this.#endTime = Math.min(time, last.time + clock - last.clock);

    for (const span of this.#open.values()) {
      if (span.name === CHECK) span.start += time - this.#endTime;
    }
  }

  #begin(subject: string, span: Omit<OpenSpan, 'key' | 'start'>): OpenSpan {
    const { seq, time } = this.#record;
    const open = { ...span, key: `${subject} ${seq}`, start: time };

    this.#open.set(subject, open);
    return open;
  }

  #end(subject: string, attributes: Attributes = {}): void {
    const span = this.#open.get(subject);
    if (!span) return;

    this.#open.delete(subject);
    Object.assign(span.attributes, attributes);
    this.#ended.push({ ...span, end: Math.max(span.start, this.#endTime) });
  }

  /** A run that is continued after it has finished gets a new one, in the same trace. */
  #workflow(): OpenSpan {
    const attributes = {
      [OPERATION]: 'invoke_workflow',
      'gen_ai.workflow.name': 'partitur',
      'partitur.run': this.#run,
    };
    return (
      this.#open.get(at.run) ??
      this.#begin(at.run, { name: 'invoke_workflow partitur', attributes, events: [] })
    );
  }

  #agent(agent: string): OpenSpan {
    const known = this.#open.get(`agent ${agent}`);
    if (known) return known;

    const member = this.#agents.get(agent)?.member ?? agent;
    return this.#begin(`agent ${agent}`, {
      name: `invoke_agent ${agent}`,
      parent: (member === agent ? this.#workflow() : this.#agent(member)).key,
      attributes: {
        [OPERATION]: 'invoke_agent',
        'gen_ai.agent.name': agent,
        'gen_ai.agent.id': `${this.#run}/${agent}`,
        'gen_ai.conversation.id': `${this.#run}/${agent}`,
      },
    });
  }

  #meet({ agent, member }: TurnContext): void {
    if (this.#agents.has(agent)) return;

    this.#agents.set(agent, { member, told: [], answeredAt: 0 });
    this.#agent(agent);
  }

  #forget(turn: string): void {
    const agent = turn.slice(at.turn('').length);
    this.#agents.delete(agent);
    this.#end(`agent ${agent}`);
  }

  #content(attributes: () => Attributes): Attributes {
    return this.#sendsContent ? attributes() : {};
  }

  #read(agent: string, entry: Entry): void {
    const known = this.#agents.get(agent);
    if (!known) return;

    if (entry.kind === 'reply') {
      known.told = [];
      for (const { id, name, input } of callsOf(readReply(entry.content))) {
        const tool = headline(name, 64);
        this.#begin(`call ${agent} ${id}`, {
          name: `execute_tool ${tool}`,
          parent: this.#agent(agent).key,
          attributes: {
            [OPERATION]: 'execute_tool',
            'gen_ai.tool.name': tool,
            'gen_ai.tool.call.id': id,
            'gen_ai.tool.type': 'function',
            ...this.#content(() => ({ 'gen_ai.tool.call.arguments': contentOf(input) })),
          },
        });
      }
      return;
    }

    if (this.#sendsContent) known.told.push(entry);
    if (entry.kind !== 'result') return;

    // A call that starts no effect of its own was waiting until the one before it was answered.
    const subject = `call ${agent} ${entry.call}`;
    const span = this.#open.get(subject);
    if (span && !this.#ran.has(span)) span.start = Math.max(span.start, known.answeredAt);

    known.answeredAt = this.#record.time;
    this.#end(subject, {
      'error.type': entry.isError ? 'tool_error' : undefined,
      ...this.#content(() => ({ 'gen_ai.tool.call.result': contentOf(entry.text) })),
    });
  }

  #beginEffect(address: string, effect: Effect): void {
    const span = this.#spanOf(address, effect);
    if (span && !this.#record.live) this.#held.add(span);
  }

  #chat(subject: string, call: { agent: string; model: string; maxTokens: number }): OpenSpan {
    const model = modelAttributes(call.model);
    const told = this.#agents.get(call.agent)?.told ?? [];

    return this.#begin(subject, {
      name: `chat ${model['gen_ai.request.model']}`,
      parent: this.#agent(call.agent).key,
      isClient: true,
      attributes: {
        [OPERATION]: 'chat',
        ...model,
        'gen_ai.request.max_tokens': call.maxTokens,
        'gen_ai.conversation.id': `${this.#run}/${call.agent}`,
        ...this.#content(() => ({ 'gen_ai.input.messages': messagesOf(told) })),
      },
    });
  }

  #spanOf(address: string, effect: Effect): OpenSpan | undefined {
    const subject = `effect ${address}`;

    switch (effect.kind) {
      case 'model.call':
      case 'model.summarise':
        return this.#chat(subject, effect);
      case 'agent.forward': {
        const call = this.#record.actors?.[address]?.context as MeteredCallContext;
        return this.#chat(subject, { ...call, agent: call.member });
      }
      case 'tool.run': {
        const span = this.#open.get(`call ${effect.agent} ${effect.call}`);
        if (!span) return undefined;

        this.#ran.add(span);
        return Object.assign(span, { start: this.#record.time });
      }
      case 'merge.check':
      case 'merge.recheck':
        return this.#begin(subject, {
          name: CHECK,
          parent: this.#workflow().key,
          attributes: {
            'vcs.ref.head.revision': effect.commit,
            'partitur.tasks': 'tasks' in effect ? effect.tasks?.join() : undefined,
          },
        });
      default:
        return undefined;
    }
  }

  #endEffect(address: string): void {
    const subject = `effect ${address}`;
    const span = this.#open.get(subject);
    if (span) this.#end(subject, span.isClient ? this.#ofModelCall(address) : this.#ofCheck());
  }

  #ofModelCall(address: string): Attributes {
    const { notices = [], moves = [], entries = [] } = this.#record;
    const call = notices.find((notice) => notice.type === 'model_call');
    const failed = moves.some(([actor, event]) => actor === address && event === 'FAULTED');
    const replies = entries.map(({ entry }) => entry).filter(({ kind }) => kind === 'reply');
    if (!call) return { 'error.type': 'lost_in_a_crash' };

    return {
      ...usageAttributes(call),
      'error.type': failed || call.usage.output === 0 ? 'no_reply' : undefined,
      ...this.#content(() => ({ 'gen_ai.output.messages': messagesOf(replies) })),
    };
  }

  #ofCheck(): Attributes {
    const checks = (this.#record.notices ?? []).filter(
      (notice) => notice.type === 'check_finished',
    );
    const failed = checks.find(({ passed }) => !passed);

    return {
      'error.type': failed && 'check_failed',
      ...this.#content(() => ({ 'partitur.check.output': failed && contentOf(failed.output) })),
    };
  }

  #note(notice: Notice): void {
    const { time } = this.#record;

    if (notice.type === 'teammate_shutdown') this.#end(`agent ${notice.from}`);
    if (notice.type === 'run_resumed' || notice.type === 'run_paused') {
      const attributes = { 'partitur.reason': 'reason' in notice ? notice.reason : undefined };
      this.#workflow().events?.push({ name: notice.type, time, attributes });
    }
    if (notice.type !== 'run_finished') return;

    const { outcome, verified, cost_usd } = notice;
    Object.assign(this.#workflow().attributes, {
      'partitur.outcome': outcome,
      'partitur.verified': verified,
      'partitur.cost_usd': cost_usd,
      'error.type': outcome === 'done' ? undefined : outcome,
    });
    for (const subject of [...this.#open.keys()].reverse()) this.#end(subject);
  }
}
