import type { End } from '../../../src/verify/surroundings/choice.ts';
import { approvalTools, ask, mayChangeThings } from './approvals.ts';
import { boardTools } from './board.ts';
import { hasHook, hookEnds } from './hooks.ts';
import { submitReview } from './review.ts';
import {
  type Call,
  membersOf,
  newAgent,
  pause,
  type State,
  stopTurn,
  type Tool,
  teammateOf,
} from './state.ts';
import { teamTools } from './team.ts';

/** Which tool calls are refused, and which may start an effect (guarantees 3, 9 and 14). */

const READS = ['read_file', 'glob'];
const QUERIES = ['list_tasks', 'list_teammates'];

export const mayOverlap = ({ name }: Call) => [...READS, ...QUERIES, 'subagent'].includes(name);
export const isRepeatable = ({ name }: Call) => name !== 'write_file' && name !== 'bash';

const subagent: Tool = (s, call) => {
  if (!membersOf(s).some(({ name }) => name === call.by)) return false;

  const number = s.subagents.filter(({ parent }) => parent?.by === call.by).length + 1;
  s.subagents.push({ ...newAgent(`${call.by}.${number}`), parent: call, turn: 'wants the model' });
  return 'waits';
};

/** The Lead waits at once, unless the same response has a result that it must read. */
const endTurn: Tool = (s, call) => {
  const hasNews = ({ name, step }: Call) =>
    step === 'error' || name === 'propose_team' || name === 'subagent' || !TEAM_TOOLS[name];
  if (call.by !== 'lead' || s.lead.batch.some(hasNews)) return false;

  call.step = 'ok';
  s.leadFailed = false;
  s.leadGaveUp ||= call.input.give_up === true;
  stopTurn(s.lead);
  return true;
};

const TEAM_TOOLS: Record<string, Tool | undefined> = {
  ...boardTools,
  ...approvalTools,
  ...teamTools,
  subagent,
  end_turn: endTurn,
  submit_review: submitReview,
};

function firstStepOf(s: State, call: Call): Call['step'] {
  const { name, by } = call;

  // A subagent reads what its caller may read.
  const member = by.split('.')[0];
  const teammate = teammateOf(s, member);
  const hasWorkspace = member === 'lead' || teammate?.task?.step === 'worked on';
  const roleAllows = teammate?.role !== 'reviewer' || name === 'read_file';

  if (name === 'list_teammates') return by === 'lead' ? 'tool.run' : 'error';
  if (QUERIES.includes(name)) return by === member ? 'tool.run' : 'error';
  if (!hasWorkspace || !roleAllows) return 'error';
  const isVetted = hasHook(s, 'PreToolUse', call);
  if (READS.includes(name)) return isVetted ? 'tool.preHook' : 'tool.run';
  if (isRepeatable(call) || !mayChangeThings(s, call)) return 'error';
  if (isVetted) return 'tool.preHook';
  return name === 'bash' ? 'tool.judge' : 'tool.run';
}

export function startCall(s: State, call: Call): void {
  const tool = TEAM_TOOLS[call.name];
  call.step = tool ? 'waits' : firstStepOf(s, call);

  const result = tool?.(s, call);
  if (typeof result === 'boolean') call.step = result ? 'ok' : 'error';
}

export function toolEffectEnds(s: State, call: Call, as: End['as']): void {
  if (call.step.endsWith('Hook')) {
    hookEnds(s, call, as);
  } else if (call.step === 'tool.run') {
    call.step = hasHook(s, 'PostToolUse', call) ? 'tool.postHook' : 'ok';
    call.hasStarted = false;
  } else if (as === 'deny' || !mayChangeThings(s, call)) {
    call.step = 'error';
  } else if (!as) {
    call.step = 'tool.run';
  } else if (as === 'noSandbox' && s.settings.onAsk === 'deny') {
    call.step = 'needs a sandbox';
    pause(s, 'sandbox');
  } else {
    call.step = ask(s, call);
  }
}
