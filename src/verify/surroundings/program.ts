import { type Address, at, OUTSIDE } from '../../../machines/shared/addresses.ts';
import { agentProgramOf, isAgent, WRITING_TOOLS } from '../../../machines/shared/agents.ts';
import type { Effect } from '../../../machines/shared/effects.ts';
import type { Fault } from '../../../machines/shared/model.ts';
import { send } from '../../../machines/shared/outbox.ts';
import { find, settingsOf } from '../../../machines/shared/select.ts';
import type { Signal, ToolCall } from '../../../machines/shared/signals.ts';
import type { Entry } from '../../../machines/shared/transcript.ts';
import type { View } from '../../../machines/shared/view.ts';
import type { Deed, End, ProgramChoice, Use } from './choice.ts';
import {
  callId,
  dearestBill,
  FREE,
  type PaidCall,
  paidCallOf,
  parse,
  worstCaseOf,
} from './model.ts';
import { type Brief, sensibleResponse } from './sensible.ts';
import type { EffectResult, Program, State, Stimulus, Surroundings } from './state.ts';

/**
 * An agent program, in the abstract. It asks the model, does what the reply says, and asks again.
 * It writes without asking, ends its turn on a fault, and may go on after it was told to stop.
 */

export type ProgramEffect = Effect<'agent.prompt' | 'agent.forward'>;
type Prompt = Effect<'agent.prompt'>;

const HEAR: Deed = { kind: 'hear' };
const ASK: Deed = { kind: 'ask the model' };
const JUST_STARTED: Program = { hasHeard: false, awaits: [], todo: [ASK] };

export function isProgramEffect(effect: Effect): effect is ProgramEffect {
  return effect.kind === 'agent.prompt' || effect.kind === 'agent.forward';
}

/** The prompt that a teammate's program is running on, if it is. */
export function promptOf({ world }: State, agent: string): Prompt | undefined {
  const pending = world.effects.get(at.agentTurn(agent));
  const hasStarted = pending !== undefined && pending.seq <= world.startedUpTo;
  return hasStarted && pending.effect.kind === 'agent.prompt' ? pending.effect : undefined;
}

function programOf({ programs }: State, agent: string): Program {
  return programs[agent] ?? JUST_STARTED;
}

export function requestOf(agent: string, isSide = false): string {
  return isSide ? `${agent}.side` : agent;
}

/** The agent whose next calls this effect's reply decides. */
export function askerOf(
  view: View,
  address: Address,
  effect: Effect,
): Pick<Prompt, 'agent' | 'profile'> | undefined {
  if (effect.kind !== 'agent.forward') return effect.kind === 'model.call' ? effect : undefined;

  const member = find<'metered-call'>(view, address)?.context.member ?? '';
  return effect.request === requestOf(member)
    ? find(view, at.agentTurn(member))?.context
    : undefined;
}

export function signsIn(view: View, { model }: Prompt): boolean {
  return agentProgramOf(model, settingsOf(view))?.signIn !== undefined;
}

function deedsFor(calls: Use[] = []): Deed[] {
  return calls.flatMap((use): Deed[] =>
    use.name === 'write_file'
      ? [
          { kind: 'begin', id: 'own' },
          { kind: 'finish', id: 'own' },
        ]
      : [{ kind: 'call', use }],
  );
}

/** What a program that is left alone does next. Nothing, while it waits for an answer. */
export function nextDeedOf(brief: Brief, state: State, prompt: Prompt): Deed | 'end' | undefined {
  const { agent } = prompt;
  const { awaits, todo } = programOf(state, agent);
  if (awaits.some((id) => id !== requestOf(agent, true))) return undefined;

  const [next = 'end' as const] = todo;
  return next === ASK && signsIn(state.world, prompt)
    ? { kind: 'hear', calls: sensibleResponse(brief, prompt, state.world) }
    : next;
}

/** Whether a real program's runner could pass this on now. */
export function canDo(state: State, { agent, deed }: ProgramChoice): boolean {
  if (!promptOf(state, agent)) return false;

  const { hasHeard, awaits } = programOf(state, agent);
  if (deed.kind === 'hear') return !hasHeard;
  if (deed.kind === 'ask the model') return !awaits.includes(requestOf(agent, deed.isSide));
  if (deed.kind === 'call' || deed.kind === 'begin') return hasHeard;
  return state.unanswered.includes(`${agent} ${deed.id}`);
}

/** A prompt ends well only once it was heard, and is lost only if the host ends it. */
export function canEnd(state: State, { agent }: Prompt, as: End['as']): boolean {
  if (as === 'aborted') return !state.live || state.aborted.includes(at.agentTurn(agent));
  return as !== undefined || programOf(state, agent).hasHeard;
}

function replyWith(id: string, { name, input }: Use) {
  return [{ type: 'call', provider: 'agent', id, name, input }];
}

function reportOf({ kind, id }: Extract<Deed, { id: string }>): Signal {
  if (kind === 'begin') {
    const entry: Entry = {
      kind: 'reply',
      content: replyWith(id, { name: 'bash', input: {} }),
    };
    return { type: 'REPORTED', entries: [entry], began: { id, tool: 'bash', summary: '' } };
  }

  const isError = kind === 'fail';
  const entry: Entry = { kind: 'result', call: id, text: 'Output.', isError };
  return { type: 'REPORTED', entries: [entry], ended: { id, digest: 'same', isError } };
}

function toolRequest(
  { agent }: Prompt,
  { name, input }: Use,
  id: string,
  parsed: ToolCall,
): Signal {
  if (parsed.kind === 'subagent') throw new Error('An agent program has no subagent tool.');

  const caller = { agent, replyTo: OUTSIDE, call: id };
  const call = { ...parsed, id };
  return call.kind === 'action' && WRITING_TOOLS.includes(name)
    ? { type: 'CALL_TOOL', caller, call: { ...call, isOnlyAsked: true } }
    : { type: 'CALL_TOOL', caller, call, reply: replyWith(id, { name, input }) };
}

export function act(
  { reusesIds }: Surroundings,
  state: State,
  { agent, deed }: ProgramChoice,
): Omit<Stimulus, 'choice'> {
  const prompt = promptOf(state, agent);
  if (!prompt) throw new Error(`${agent}'s program is not running.`);

  const program = programOf(state, agent);
  const awaiting = (id: string) => ({ awaits: [...program.awaits, id] });
  const meaning = (words: string, signal: Signal | Promise<Signal>, more?: Partial<Program>) => {
    const tell = (event: Signal) => [send(at.agentTurn(agent), event)];
    const next = { ...program, todo: program.todo.slice(1), ...more };

    return {
      label: `${agent}'s program ${words}`,
      causes: () => (signal instanceof Promise ? signal.then(tell) : tell(signal)),
      changes: { programs: { ...state.programs, [agent]: next } },
    };
  };

  switch (deed.kind) {
    case 'hear':
      return meaning(
        `takes its prompt in${deed.calls ? `, to call ${JSON.stringify(deed.calls)}` : ''}`,
        { type: 'HEARD', session: 'session' },
        { hasHeard: true, ...(deed.calls && { todo: deedsFor(deed.calls) }) },
      );
    case 'ask the model': {
      const { model, leadModel } = settingsOf(state.world);
      const call = requestOf(agent, deed.isSide);
      const signal: Signal = {
        type: 'CALL_MODEL',
        model: isAgent(model) ? leadModel : model,
        mostPrompt: deed.isSide ? 10 : 100,
        maxTokens: null,

        caller: { agent, replyTo: OUTSIDE, call },
      };

      return deed.isSide
        ? meaning('makes a side call', signal, { ...awaiting(call), todo: program.todo })
        : meaning('asks the model', signal, awaiting(call));
    }
    case 'call': {
      const { use } = deed;
      const text = `${use.name} ${JSON.stringify(use.input)}`;
      const id = use.id ?? callId(use.name, reusesIds ? agent : `${agent}.${state.world.seq}`);
      const parsed = parse(prompt, use, text);
      const request = (call: ToolCall) => toolRequest(prompt, use, id, call);
      const signal = parsed instanceof Promise ? parsed.then(request) : request(parsed);

      return {
        ...meaning(`calls ${text}`, signal, awaiting(id)),
        said: { by: agent, uses: [use] },
      };
    }
    default:
      return meaning(
        `${deed.kind === 'finish' ? 'finishes' : `${deed.kind}s`} a tool of its own`,
        reportOf(deed),
      );
  }
}

function promptResult({ agent }: Prompt, { as }: End): EffectResult {
  if (as === 'aborted') return { label: `${agent}'s program is ended`, event: { type: 'LOST' } };

  return as
    ? {
        label: `${agent}'s program breaks down`,
        event: { type: 'PROMPTED', text: '', error: 'It died.' },
      }
    : {
        label: `${agent}'s program ends its turn`,
        event: { type: 'PROMPTED', text: 'Some prose.' },
      };
}

/** A call that was cancelled belongs to no program that could still act on it. */
function afterTheReply(state: State, { request }: Effect<'agent.forward'>, end: End) {
  const agent = find<'metered-call'>(state.world, end.address)?.context.member ?? '';
  const program = state.programs[agent];
  if (!program || state.aborted.includes(end.address)) return state.programs;

  const deeds = end.as ? [] : deedsFor(end.calls);
  const todo = [...(program.hasHeard ? [] : [HEAR]), ...deeds, ...(deeds.length > 0 ? [ASK] : [])];
  const awaits = program.awaits.filter((id) => id !== request);
  const next = { ...program, awaits, ...(request === requestOf(agent) && { todo }) };
  return { ...state.programs, [agent]: next };
}

export function programResult(state: State, effect: ProgramEffect, end: End): EffectResult {
  if (effect.kind === 'agent.prompt') return promptResult(effect, end);

  const { address, as, calls = [], retryAfterMs } = end;
  const programs = afterTheReply(state, effect, end);
  if (!as) {
    const texts = calls.map(({ name, input }) => `${name} ${JSON.stringify(input)}`);
    const label = `${address} is answered with ${texts.join(', ') || 'prose'}`;
    return { label, event: { type: 'FORWARDED', bill: FREE }, changes: { programs } };
  }

  const isDear = as === 'broken at its end';
  const call = paidCallOf(state.world, address, effect) as PaidCall;
  const [bill, cost] = isDear ? [dearestBill(call), worstCaseOf(state.world, call)] : [FREE, 0];

  const fault = {
    kind: isDear ? 'transient' : as,
    message: `A fault: ${as}.`,
    retryAfterMs,
  } as Fault;

  return {
    label: `${address} fails: ${as}`,
    event: { type: 'FORWARDED', bill, fault },
    changes: { programs, spent: state.spent + cost },
  };
}
