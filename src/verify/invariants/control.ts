import { planRequestId } from '../../../machines/plan-gate/select.ts';
import { at, LEAD, listed, USER } from '../../../machines/shared/addresses.ts';
import type { Contexts } from '../../../machines/shared/charts.ts';
import { all, find, noteOf, runIs, settingsOf, the } from '../../../machines/shared/select.ts';
import { isIn, type View } from '../../../machines/shared/view.ts';
import { toolOf } from '../surroundings/model.ts';
import type { Transition } from '../surroundings/state.ts';
import { verdictOn } from '../surroundings/workspace.ts';
import { anyOf, type Invariant } from './invariant.ts';
import { changesSomething, movesOf, noticesOf, says, toolsStarted, turnOf } from './observe.ts';

export function planHolds(view: View, task: string): boolean {
  const gate = find(view, at.planGate(task));
  const owner = gate && find(view, at.teammate(gate.context.owner));
  const isWaived = !owner?.context.requirePlan || find(view, at.task(task))?.context.readOnly;

  return !(isIn(gate, 'approved') || (isIn(gate, 'not_required') && isWaived));
}

/** Whether the user says yes, for the rest of the run, to a request that offers this rule. */
function allowsPattern(step: Transition, rule: string | null): boolean {
  return all(step.before.world, 'approval').some(
    ({ context: { id, scope } }) =>
      scope.kind === 'permission' &&
      scope.rule === rule &&
      says(step, USER, 'approve', { id, always: true }),
  );
}

/** Whether the rules allow a command, or the user grants it in this step. */
export function mayRun(step: Transition, call: Contexts['call']): boolean {
  const { verdict } = verdictOn(call.summary);
  if (verdict === 'allow' || verdict === 'deny') return verdict === 'allow';

  return all(step.before.world, 'approval').some(
    ({ context: { id, caller, scope } }) =>
      scope.kind === 'permission' &&
      scope.digest === call.digest &&
      caller.agent === call.caller.agent &&
      (says(step, USER, 'approve', { id }) || allowsPattern(step, scope.rule)),
  );
}

export const controlInvariants: Invariant[] = [
  {
    name: 'guarantee 14: nothing is changed or handed in while a plan is due',
    step: (step) =>
      anyOf(toolsStarted(step), ({ effect: { agent, name, place } }) => {
        const task = place && 'lease' in place && changesSomething(name) && place.lease.task;
        return task && planHolds(step.after.world, task) && `${agent} ran ${name} without a plan.`;
      }) ||
      anyOf(
        noticesOf(step, 'task_submitted'),
        ({ from, task = '' }) =>
          planHolds(step.after.world, task) && `${from} handed in ${task} without a plan.`,
      ),
  },

  {
    name: 'guarantee 14: a request for a plan binds the task in hand, or else the next',
    step({ move: { said }, commit, after: { world } }) {
      const isAccepted = commit.entries?.some(
        ({ entry }) =>
          entry.kind === 'result' && !entry.isError && toolOf(entry.call) === 'request_plan',
      );
      if (!isAccepted) return false;

      const requests = said?.uses.filter(({ name }) => name === 'request_plan');
      return anyOf(requests, ({ input }) => {
        const name = String(input.teammate);
        const gate = find(world, listed.gateOf(name));
        const isBound = gate
          ? !isIn(gate, 'not_required', 'approved')
          : find(world, at.teammate(name))?.context.planNext;
        return !isBound && `The Lead asked ${name} for a plan, and nothing holds it to that.`;
      });
    },
  },

  {
    name: "guarantee 15: a plan is its owner's, and only its reviewer's yes approves it",
    step: (step) =>
      anyOf(movesOf(step, 'plan-gate'), ({ address, event, path, before }) => {
        const speaker = step.move.said?.by;
        if (event === 'SUBMIT_PLAN') {
          return (
            speaker && speaker !== before?.context.owner && `${speaker} submitted to ${address}.`
          );
        }
        if (path !== 'approved' || !before) return false;

        const id = planRequestId(before.context);
        const isLeads = settingsOf(step.before.world).planReviewer === LEAD;
        const isApproved =
          says(step, USER, 'approve', { id }) ||
          (isLeads && says(step, LEAD, 'review_plan', { request_id: id, approve: true }));
        return !isApproved && `${id} was approved, but not by its reviewer.`;
      }),
  },

  {
    name: "guarantee 15: a shutdown takes only its addressee's answer, and the user's is binding",
    step: (step) =>
      anyOf(movesOf(step, 'shutdown'), ({ event, path, before }) => {
        if (event !== 'RESPOND' || !before) return false;

        const { id, teammate, by } = before.context;
        const answer = { request_id: id, approve: path === 'approved' };
        if (!says(step, teammate, 'respond_shutdown', answer)) {
          return `${teammate} did not say ${path}.`;
        }
        return path === 'rejected' && by !== LEAD && `${teammate} rejected the word of the ${by}.`;
      }),
  },

  {
    name: "guarantee 15: the Lead cannot take over the user's shutdown request",
    step: ({ before, move, after }) =>
      move.said?.by === LEAD &&
      anyOf(all(before.world, 'shutdown'), ({ context: { id, by } }) => {
        const isLeads = find<'shutdown'>(after.world, at.shutdown(id))?.context.by === LEAD;
        return isLeads && by !== LEAD && `${id} was the ${by}'s, and can now be rejected.`;
      }),
  },

  {
    name: 'guarantee 16: a shutdown has a deadline, and leaves nothing running',
    state({ world }) {
      if (runIs(world, 'finished')) {
        return (
          anyOf(world.effects.keys(), (address) => `The run is over, but ${address} is at work.`) ||
          anyOf(all(world, 'teammate'), (teammate) => {
            const { name } = teammate.context;
            return !isIn(teammate, 'SHUTDOWN.stopped') && `The run is over, but ${name} is not.`;
          })
        );
      }

      return anyOf(all(world, 'shutdown'), (request) => {
        const { id, teammate } = request.context;

        if (isIn(request, 'pending')) {
          const isTimed = [...world.timers.values()].some(
            ({ address }) => address === at.shutdown(id),
          );
          return !isTimed && `${id} has no deadline.`;
        }
        if (isIn(request, 'rejected')) return false;

        const member = world.actor(at.member(teammate));
        if (!isIn(member, 'SHUTDOWN')) return `${teammate} goes on after ${id}.`;

        const isBusy = !isIn(turnOf(world, teammate), 'resting');
        return (
          isIn(member, 'SHUTDOWN.stopped') && isBusy && `${teammate} stopped, but its turn runs.`
        );
      });
    },
  },

  {
    name: "guarantee 17: a command runs only by the user's rules, or the user's grant for it",
    step: (step) =>
      anyOf(toolsStarted(step), ({ address, effect: { agent, name } }) => {
        const call = find<'call'>(step.after.world, address)?.context;
        const isForbidden = name === 'bash' && call && !mayRun(step, call);
        return isForbidden && `${agent} ran ${call.summary} without permission.`;
      }) ||
      anyOf(noticesOf(step, 'tasks_created'), () =>
        anyOf(all(step.after.world, 'task'), ({ context: { id } }) => {
          const { check, byUser } = noteOf(step.after.world, 'task', id) ?? {};
          const isForbidden = check && !byUser && verdictOn(check).verdict !== 'allow';
          return isForbidden && `${id} has a check that the rules forbid.`;
        }),
      ),
  },

  {
    name: "guarantee 17: a model's check does not run once the rules forbid it",
    step({ move: { choice }, commit }) {
      if (choice.type !== 'end' || choice.effect !== 'merge.judge' || !choice.as) return false;

      const started = commit.effects?.[at.mergeQueue]?.effect;
      return started?.kind === 'merge.check' && started.tasks && 'A forbidden check runs.';
    },
  },

  {
    name: "guarantee 28: a host or a pattern becomes a rule only by the user's own yes",
    step(step) {
      if (step.before.world.seq === 0) return false;

      const [before = [], after = []] = [step.before, step.after].map(({ world }) => {
        const { allow, setupAllow = [] } = settingsOf(world);
        return [...allow, ...setupAllow];
      });
      const added = after.filter((rule) => !before.includes(rule));

      return anyOf(added, (rule) => {
        const isGranted = all(step.before.world, 'approval').some(
          ({ context: { id, scope } }) =>
            scope.kind === 'host' && scope.rule === rule && says(step, USER, 'approve', { id }),
        );
        return (
          !isGranted &&
          !allowsPattern(step, rule) &&
          `${rule} became a rule, and the user did not say so.`
        );
      });
    },
  },

  {
    name: 'guarantee 28: a host is asked for once, and waits for the user until the run closes',
    step(step) {
      const requests = all(step.after.world, 'approval', listed.hostRequests);
      const isClosing = the(step.after.world, 'run').context.ending !== null;

      const undecided = requests.filter((request) => isIn(request, 'pending', 'denied'));
      const hosts = undecided.map(({ context: { scope } }) => scope.kind === 'host' && scope.host);
      if (new Set(hosts).size < hosts.length) return 'The user is asked twice for one host.';

      return anyOf(requests, (request) => {
        const { id } = request.context;
        if (isClosing) return isIn(request, 'pending') && `The closing run waits for ${id}.`;

        const wasDenied = isIn(find(step.before.world, at.approval(id)), 'denied');
        const isUsersNo = wasDenied || says(step, USER, 'deny', { id });
        return isIn(request, 'denied') && !isUsersNo && `${id} was denied, and not by the user.`;
      });
    },
  },
];
