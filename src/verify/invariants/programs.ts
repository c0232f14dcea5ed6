import { at, listed } from '../../../machines/shared/addresses.ts';
import { WRITING_TOOLS } from '../../../machines/shared/agents.ts';
import { all, find, noteOf, runIs, settingsOf, the } from '../../../machines/shared/select.ts';
import { isIn } from '../../../machines/shared/view.ts';
import { toolOf } from '../surroundings/model.ts';
import { promptOf, signsIn } from '../surroundings/program.ts';
import type { State, Transition } from '../surroundings/state.ts';
import { mayRun, planHolds } from './control.ts';
import { anyOf, type Complaint, type Invariant } from './invariant.ts';

function promptsOf({ world, aborted }: State) {
  return [...world.effects].flatMap(([address, { effect, seq }]) =>
    effect.kind === 'agent.prompt' ? { prompt: effect, seq, isCut: aborted.includes(address) } : [],
  );
}

/** What it was told, and has not heard, still waits in order. A new prompt carries all of that. */
function lostText(
  { before, move: { choice }, commit, after }: Transition,
  agent: string,
): Complaint {
  const hears = choice.type === 'program' && choice.agent === agent && choice.deed.kind === 'hear';
  const heard = hears ? promptOf(before, agent)?.texts : 0;
  const kept = noteOf(after.world, 'unheard', agent) ?? [];

  let due = (noteOf(before.world, 'unheard', agent) ?? []).slice(heard);
  for (const { agent: reader, entry } of commit.entries ?? []) {
    if (reader !== agent) continue;
    if (entry.kind === 'restart') due = [entry.text];
    if (entry.kind === 'text' || entry.kind === 'mail') due.push(entry.text);
  }

  // With nothing else to say, a prompt tells the program to go on.
  const started = commit.effects?.[at.agentTurn(agent)]?.effect;
  const isNew = started?.kind === 'agent.prompt';
  if (isNew && started.texts !== kept.length) return `${agent}'s prompt leaves texts out.`;
  if (isNew && due.length === 0) return false;

  const isSame = due.length === kept.length && due.every((text, place) => text === kept[place]);
  return !isSame && `${agent} has ${due.length} texts to hear, and ${kept.length} are kept.`;
}

/** Teammates that are agent programs. */
export const programInvariants: Invariant[] = [
  {
    name: 'an agent program can write only under a current lease and an open plan gate',
    state: (state) =>
      anyOf(promptsOf(state), ({ prompt: { agent, place, mayWrite }, isCut }) => {
        if (!mayWrite || isCut) return false;
        if (!('lease' in place)) return `${agent} can write with no lease.`;

        const task = find(state.world, at.task(place.lease.task));
        const isCurrent =
          isIn(task, 'in_progress.working') &&
          task?.context.owner === agent &&
          task.context.attempt === place.lease.attempt;
        if (!isCurrent) return `${agent} can write under a lease that is over.`;
        return (
          planHolds(state.world, place.lease.task) && `${agent} can write while a plan is due.`
        );
      }),
  },

  {
    name: 'an agent program has ended before its work is committed',
    state: (state) =>
      anyOf(promptsOf(state), ({ prompt: { agent } }) => {
        const task = find(state.world, listed.taskOf(agent));
        const isHandedIn = isIn(task, 'integrating', 'in_progress.reworking');
        return isHandedIn && `${agent}'s program runs after it handed in ${task?.context.id}.`;
      }),
  },

  {
    name: 'an agent program starts only while the run goes on, and within its turns',
    step: ({ before, commit, after }) =>
      anyOf(promptsOf(after), ({ prompt, seq }) => {
        const { world } = after;
        if (seq !== commit.seq) return false;

        const wasPaused = commit.seq > 1 && runIs(before.world, 'paused') && !commit.live;
        if (wasPaused) return `${prompt.agent}'s program starts in a pause.`;
        if (!signsIn(world, prompt)) return false;

        const prompts = find(world, at.agentTurn(prompt.agent))?.context.prompts ?? 0;
        if (prompts > (settingsOf(world).maxTurns ?? 0))
          return `${prompt.agent} has prompt ${prompts}.`;
        return !the(world, 'limiter').context.ledger.unpriced && 'An unknown cost counts as none.';
      }),
  },

  {
    name: "an agent program's model call is forwarded only as reserved, and never past its prompt",
    state: (state) =>
      anyOf(state.world.effects, ([address, { effect }]) => {
        if (effect.kind !== 'agent.forward') return false;

        const call = find<'metered-call'>(state.world, address)?.context;
        if (!call?.reservation || effect.maxTokens > call.maxTokens) {
          return `${address} is forwarded beyond its reservation.`;
        }
        const isAwaited = state.programs[call.member]?.awaits.includes(effect.request);
        return !isAwaited && !state.aborted.includes(address) && `Nobody waits for ${address}.`;
      }),
  },

  {
    name: "each of an agent program's calls is answered once, unless the program is being ended",
    step({ before, move, answers }) {
      const programs = Object.values(move.changes?.programs ?? before.programs);
      const open = programs.flatMap(({ awaits }) => awaits);

      return anyOf(answers, ({ call }) => {
        // A crash, or a stored run, leaves calls whose program is gone.
        if (toolOf(call) === undefined || move.changes?.live) return false;

        const place = open.indexOf(call);
        open.splice(place, place < 0 ? 0 : 1);
        return place < 0 && `${call} got an answer that nobody waited for.`;
      });
    },

    state: ({ world, programs, aborted }) =>
      anyOf(Object.entries(programs), ([agent, { awaits }]) => {
        const held = [
          ...all(world, 'call').map(({ context }) => context.caller.call),
          ...all(world, 'metered-call').map(({ context }) => context.request),
        ];
        const dropped = awaits.find((id) => !held.includes(id));
        const isCut = aborted.includes(at.agentTurn(agent));
        return dropped && !isCut && `${agent}'s program waits for ${dropped}, which nobody holds.`;
      }),
  },

  {
    name: 'an agent program gets a permission only through the plan gate and the rules',
    step: (step) =>
      anyOf(step.answers, ({ call: id, isError }) => {
        const tool = toolOf(id);
        if (isError || !WRITING_TOOLS.includes(tool ?? '')) return false;

        const { world } = step.before;
        const call = all(world, 'call').find(({ context }) => context.caller.call === id)?.context;
        const agent = call?.member ?? step.move.said?.by ?? '';
        const task = find(step.after.world, listed.taskOf(agent))?.context.id;

        if (!task || planHolds(step.after.world, task)) return `${agent} may use ${tool} too soon.`;
        return (
          tool === 'bash' && !(call && mayRun(step, call)) && `${agent} may run a command unasked.`
        );
      }),
  },

  {
    name: 'what an agent program is told, and its mail, are kept until it has heard them',
    step: (step) =>
      anyOf(all(step.after.world, 'agent-turn'), ({ context }) => lostText(step, context.agent)),
  },
];
